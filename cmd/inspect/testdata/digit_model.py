"""Write a llama model that has a published tokenizer: digit_model.py TOKENIZER.json FILE.

The tokenizer is Llama 2's or Qwen's. The weights are set by hand, so that every
such model answers anything with the same random digits. Only token counts differ.
"""
import json
import math
import sys

import gguf
import numpy as np
from model_file import model_file

WIDTH, HEADS = 32, 2
AFTER_OTHER, AFTER_DIGIT = 0, 1
LIKELY = 30

with open(sys.argv[1], encoding="utf-8") as source:
    tokenizer = json.load(source)
added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
ids = tokenizer["model"]["vocab"] | added
tokens = sorted(ids, key=ids.get)
sentence_piece = tokenizer["model"].get("byte_fallback", False)
end = ids["</s>" if sentence_piece else "<|im_end|>"]
digits = [ids[digit] for digit in "0123456789"]


def kind(token):
    if token in added:
        return gguf.TokenType.CONTROL
    is_byte = sentence_piece and len(token) == 6 and token.startswith("<0x")
    return gguf.TokenType.BYTE if is_byte else gguf.TokenType.NORMAL


embedding = np.zeros((len(tokens), WIDTH), dtype=np.float32)
output = np.zeros_like(embedding)
embedding[:, AFTER_OTHER] = 1
embedding[digits, AFTER_OTHER], embedding[digits, AFTER_DIGIT] = 0, 1
for rank, digit in enumerate(digits):
    output[digit, [AFTER_OTHER, AFTER_DIGIT]] = LIKELY - rank / 5
output[end, AFTER_DIGIT] = LIKELY + 2.5
output /= math.sqrt(WIDTH)

tensors = {"token_embd": embedding, "output": output}
for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
    tensors["blk.0." + name] = np.zeros((WIDTH, WIDTH), dtype=np.float32)

with model_file(sys.argv[2], tensors, HEADS) as writer:
    if sentence_piece:
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(rank) for rank in range(len(tokens))])
        writer.add_unk_token_id(ids["<unk>"])
        writer.add_bos_token_id(ids["<s>"])
    else:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("qwen2")
        writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
        writer.add_bos_token_id(ids["<|endoftext|>"])
    writer.add_token_list(tokens)
    writer.add_token_types([kind(token) for token in tokens])
    writer.add_eos_token_id(end)
