package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/core/report"
)

func (c *cli) loginCommand() *cobra.Command {
	var req app.LoginRequest
	var logout bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:     "login ENDPOINT",
		GroupID: groupTools,
		Short:   "Sign in to a remote MCP server with OAuth",
		Long: `Sign in through a browser. The tokens are kept in a private file outside the
store, sent only to this URL, and renewed as needed. Without --client-id a client
is registered, if the server allows that. $BROWSER names the browser to open.`,
		Example: `  inspect login https://mcp.example.com/mcp
  inspect login https://mcp.example.com/mcp --client-id ID --client-secret '${SECRET}' --port 8765
  inspect login https://mcp.example.com/mcp --logout`,
		Args: argCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if logout {
				had, err := app.Logout(args[0], req.Config)
				if err != nil {
					return err
				}
				if !had {
					return c.printLogin("", "No tokens were kept for it.")
				}
				return c.printLogin("", "Its tokens are deleted.")
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			req.Endpoint, req.Visit = args[0], c.openPage
			file, err := app.Login(ctx, req)
			if err != nil {
				return err
			}
			return c.printLogin(file, "Signed in. The tokens are in "+file+".")
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Config, "config", "", "look names up in this client config `FILE`")
	f.StringVar(&req.Client.ClientID, "client-id", "", "the `ID` of a client that you have registered")
	f.StringVar(&req.Client.ClientSecret, "client-secret", "", "its secret, best given as `'${VAR}'`")
	f.StringVar(&req.Client.ClientMetadataURL, "client-metadata", "", "the `URL` of your client ID metadata document")
	f.StringVar(&req.Client.Issuer, "issuer", "", "sign in at the authorization server with this `URL`")
	f.StringVar(&req.Client.RedirectURL, "redirect-url", "",
		"await the browser at this `URL` (default http://127.0.0.1:PORT/callback)")
	f.StringArrayVar(&req.Client.Scopes, "scope", nil, "ask for this `SCOPE`, in place of those that the server names")
	f.IntVar(&req.Port, "port", 0, "await the browser on this `PORT` (default: the entry's, or a free one)")
	f.DurationVar(&timeout, "timeout", 5*time.Minute, "give up after this `DURATION`")
	f.BoolVar(&logout, "logout", false, "delete the tokens instead")
	return cmd
}

// printLogin prints the result of a login or logout. file is where the tokens are kept, or empty after a logout.
func (c *cli) printLogin(file, text string) error {
	if c.json {
		return report.WriteJSON(c.stdout, struct {
			SignedIn bool   `json:"signed_in"`
			File     string `json:"file,omitempty"`
		}{file != "", file})
	}
	_, err := fmt.Fprintln(c.stdout, core.Visible(text))
	return err
}

// openPage prints a page's address, and opens it for a person at a terminal or
// with the browser that $BROWSER names.
func (c *cli) openPage(page string) {
	fmt.Fprintf(c.stderr, "Open this page to sign in:\n%s\n", core.Visible(page))
	command := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(command) > 0:
	case !c.interactive():
		return
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		command = []string{"xdg-open"}
	}
	go func() { _ = exec.Command(command[0], append(command[1:], page)...).Run() }() // the address is on the screen
}
