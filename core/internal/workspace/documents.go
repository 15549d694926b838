package workspace

import (
	"archive/zip"
	"bytes"
	"fmt"
)

// sampleDocuments returns a minimal valid file in each of five binary formats: XLSX, DOCX, PDF, ZIP and SQLite.
func sampleDocuments() []File {
	return []File{
		{Path: "data/fruit.xlsx", Data: sampleWorkbook()},
		{Path: "docs/letter.docx", Data: sampleWordDocument()},
		{Path: "docs/report.pdf", Data: samplePDF()},
		{Path: "data/bundle.zip", Data: zipOf("notes.txt", "alpha\nbeta\n", "docs/guide.md", "# Guide\n")},
		{Path: "data/orchard.db"}, // An empty file is an empty SQLite database.
	}
}

// zipOf returns a ZIP archive of the entries, which alternate between a file's name and its text. It does not compress,
// so the bytes do not depend on the Go version.
func zipOf(entries ...string) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	// Writing to memory does not fail.
	for i := 0; i < len(entries); i += 2 {
		entry, _ := archive.CreateHeader(&zip.FileHeader{Name: entries[i], Method: zip.Store})
		_, _ = entry.Write([]byte(entries[i+1]))
	}
	_ = archive.Close()
	return b.Bytes()
}

const (
	xmlHeader  = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	openXML    = "http://schemas.openxmlformats.org/"
	officeType = "application/vnd.openxmlformats-officedocument."
)

// officeContentTypes returns the [Content_Types].xml file of an Office document. The arguments alternate between a
// part's path and its type.
func officeContentTypes(partsAndTypes ...string) string {
	s := xmlHeader + `<Types xmlns="` + openXML +
		`package/2006/content-types"><Default Extension="xml" ContentType="application/xml"/>` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`
	for i := 0; i < len(partsAndTypes); i += 2 {
		s += `<Override PartName="/` + partsAndTypes[i] + `" ContentType="` + officeType + partsAndTypes[i+1] +
			`+xml"/>`
	}
	return s + `</Types>`
}

// officeRelationships returns an Office .rels file with a single relationship, of the given kind, to target.
func officeRelationships(kind, target string) string {
	return xmlHeader + `<Relationships xmlns="` + openXML +
		`package/2006/relationships"><Relationship Id="rId1" Type="` +
		openXML + `officeDocument/2006/relationships/` + kind + `" Target="` + target + `"/></Relationships>`
}

// sampleWorkbook returns an Excel file with one sheet of fruit and their counts.
func sampleWorkbook() []byte {
	const namespace = ` xmlns="` + openXML + `spreadsheetml/2006/main"`
	rows := `<row r="1"><c r="A1" t="inlineStr"><is><t>name</t></is></c><c r="B1" t="inlineStr"><is>` +
		`<t>count</t></is></c></row>`
	for i, fruit := range []string{"apple", "pear", "plum"} {
		rows += fmt.Sprintf(
			`<row r="%d"><c r="A%[1]d" t="inlineStr"><is><t>%s</t></is></c><c r="B%[1]d"><v>%[3]d</v></c></row>`,
			i+2, fruit, 7*i+5,
		)
	}
	return zipOf(
		"[Content_Types].xml",
		officeContentTypes(
			"xl/workbook.xml", "spreadsheetml.sheet.main", "xl/worksheets/sheet1.xml", "spreadsheetml.worksheet",
		),
		"_rels/.rels", officeRelationships("officeDocument", "xl/workbook.xml"),
		"xl/workbook.xml",
		xmlHeader+`<workbook`+namespace+` xmlns:r="`+openXML+`officeDocument/2006/relationships">`+
			`<bookViews><workbookView/></bookViews><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/>`+
			`</sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", officeRelationships("worksheet", "worksheets/sheet1.xml"),
		"xl/worksheets/sheet1.xml",
		xmlHeader+`<worksheet`+namespace+`><dimension ref="A1:B4"/>`+
			`<sheetViews><sheetView workbookViewId="0"/></sheetViews><sheetData>`+rows+`</sheetData></worksheet>`,
	)
}

// sampleWordDocument returns a Word file with two paragraphs.
func sampleWordDocument() []byte {
	return zipOf(
		"[Content_Types].xml", officeContentTypes("word/document.xml", "wordprocessingml.document.main"),
		"_rels/.rels", officeRelationships("officeDocument", "word/document.xml"),
		"word/document.xml", xmlHeader+`<w:document xmlns:w="`+openXML+`wordprocessingml/2006/main"><w:body>`+
			`<w:p><w:r><w:t>Dear orchard,</w:t></w:r></w:p><w:p><w:r>`+
			`<w:t>The apple crop was 12 crates.</w:t></w:r></w:p></w:body></w:document>`)
}

// samplePDF returns a PDF file with one page and one line of text.
func samplePDF() []byte {
	const page = "BT /F1 12 Tf 20 100 Td (Orchard report: 12 crates of apple) Tj ET"
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 144] /Contents 4 0 R " +
			"/Resources << /Font << /F1 5 0 R >> >> >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(page), page),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
	}
	body, index := "%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", "0000000000 65535 f \n"
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", len(body))
		body += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(
		nil, "%sxref\n0 %d\n%strailer\n<< /Size %[2]d /Root 1 0 R >>\nstartxref\n%[4]d\n%%%%EOF\n", body,
		len(objects)+1, index, len(body),
	)
}
