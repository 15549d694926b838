"""Write a one-block llama model to a GGUF file."""
import contextlib

import gguf
import numpy as np


@contextlib.contextmanager
def model_file(path, tensors, heads):
    """Yield the writer for the caller to add a tokenizer, and then write the tensors, with norms of one."""
    hidden, width = tensors["blk.0.ffn_up"].shape
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(1024)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(hidden)
    writer.add_block_count(1)
    writer.add_head_count(heads)
    writer.add_head_count_kv(heads)
    writer.add_rope_dimension_count(width // heads)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_chat_template("{% for message in messages %}{{ message['content'] }}\n{% endfor %}>")
    yield writer
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(name + ".weight", np.ones(width, dtype=np.float32))
    for name, tensor in tensors.items():
        writer.add_tensor(name + ".weight", tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
