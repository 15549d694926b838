"""Write a one-block llama model with random weights: tiny_model.py SEED FILE.

Its vocabulary is bytes. Two coordinates of the embedding are set by hand, so
that it answers anything with a few digits; the seed decides which.
"""
import sys

import gguf
import numpy as np
from model_file import model_file

WIDTH, HIDDEN, HEADS = 64, 128, 4
ALWAYS, AFTER_DIGIT = 0, 1
END = 2

random = np.random.default_rng(int(sys.argv[1]))
tokens = ["<unk>", "<s>", "</s>"] + [f"<0x{byte:02X}>" for byte in range(256)]
kinds = [gguf.TokenType.UNKNOWN] + [gguf.TokenType.CONTROL] * 2 + [gguf.TokenType.BYTE] * 256
digits = [3 + ord(digit) for digit in "0123456789"]


def weights(rows, columns, spread):
    return (random.standard_normal((rows, columns)) * spread).astype(np.float32)


embedding = weights(len(tokens), WIDTH, 1)
embedding[:, ALWAYS], embedding[:, AFTER_DIGIT] = 4, 0
embedding[digits, AFTER_DIGIT] = 4
output = weights(len(tokens), WIDTH, 0.2)
output[:, [ALWAYS, AFTER_DIGIT]] = 0
output[digits, ALWAYS] = 6
output[END, :] = 0
output[END, AFTER_DIGIT] = 7

tensors = {"token_embd": embedding, "output": output}
for name, rows, columns in (
    ("attn_q", WIDTH, WIDTH), ("attn_k", WIDTH, WIDTH), ("attn_v", WIDTH, WIDTH), ("attn_output", WIDTH, WIDTH),
    ("ffn_gate", HIDDEN, WIDTH), ("ffn_up", HIDDEN, WIDTH), ("ffn_down", WIDTH, HIDDEN),
):
    tensors["blk.0." + name] = weights(rows, columns, columns**-0.5)
for name in ("blk.0.attn_output", "blk.0.ffn_down"):
    tensors[name][[ALWAYS, AFTER_DIGIT], :] = 0

with model_file(sys.argv[2], tensors, HEADS) as writer:
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_token_types(kinds)
    writer.add_unk_token_id(0)
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(END)
