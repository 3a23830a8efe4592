"""A tiny encoder with random weights, which knows the sample trees' characters."""

import torch
import transformers
from helpers import SAMPLE_TREES

CHARACTERS = sorted({character for tree in SAMPLE_TREES for word in tree.words for character in word})
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CHARACTERS]
SIZES = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}


def save_encoder(folder, seed=0, model_class=transformers.BertModel, pieces=PIECES, dtype=torch.float32, **sizes):
    transformers.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(seed)
    model_class(model_class.config_class(vocab_size=len(pieces), **SIZES | sizes)).to(dtype).save_pretrained(folder)
    return folder
