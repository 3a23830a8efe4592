"""Load a pretrained transformer, and refuse one that loads wrongly, and save a fine-tuned one in a model folder."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch

from fwberkeley.learning.encoder_pin import TUNED_PREFIX, EncoderPin
from fwberkeley.learning.torch_setup import seeded
from fwberkeley.support.errors import require_extra
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.support.stored import StoredFiles
from fwberkeley.writing.files import copy_file

TOKENIZER_ADVICE = (
    "Some Chinese ALBERT and RoBERTa models come with BERT's vocab.txt. For one of those, download it into a folder, "
    'set "tokenizer_class": "BertTokenizer" in its tokenizer_config.json, and give that folder.'
)
_LIKE_BERT = "Give a model like BERT, such as google-bert/bert-base-chinese."


class Pretrained(NamedTuple):
    """A transformer in float32 on the CPU, without the top quarter of its layers: syntax is clearest just below it."""

    pin: EncoderPin
    model: Any
    tokenizer: Any
    all_layers: int

    @classmethod
    def load(cls, pin: EncoderPin) -> Self:
        """Load the pinned version from its folder or from the hub."""
        return cls._load(pin, pin.name, {"revision": pin.revision()})

    @classmethod
    def load_tuned(cls, pin: EncoderPin, files: StoredFiles) -> Self:
        """Load what `save_tuned` wrote. `pin` is the encoder that it was tuned from, which need not exist any more."""
        with scratch_folder() as folder:  # a worker has only the files' bytes, and transformers reads only folders
            for name in files.paths:
                if name.startswith(TUNED_PREFIX):
                    (folder / name.removeprefix(TUNED_PREFIX)).write_bytes(files.read(name))
            return cls._load(pin, str(folder), {"local_files_only": True}, use_safetensors=True)

    def save_tuned(self, folder: Path) -> None:
        """Write the weights, in half precision, and the tokenizer into a model's folder. `model` is unusable after."""
        self.model.config.num_hidden_layers = self.all_layers  # since loading takes a quarter off again
        with _quiet(), scratch_folder() as scratch:
            self.model.to("cpu", torch.float16).save_pretrained(scratch)
            self.tokenizer.save_pretrained(scratch)
            for file in scratch.glob("[!.]*"):
                copy_file(file, folder / f"{TUNED_PREFIX}{file.name}")

    @classmethod
    def _load(cls, pin: EncoderPin, source: str, options: dict[str, Any], **for_weights: Any) -> Self:
        require_extra("encoder", "transformers")
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        options = options | {"trust_remote_code": False}
        try:
            with _quiet(), torch.inference_mode(False):
                config = AutoConfig.from_pretrained(source, **options)
                if config.is_encoder_decoder:
                    raise ValueError(f"it is an encoder-decoder ({config.model_type}). {_LIKE_BERT}")
                tokenizer = AutoTokenizer.from_pretrained(source, **options)
                _check_tokenizer(tokenizer)
                layers = config.num_hidden_layers
                config.num_hidden_layers -= layers // 4
                options |= {"dtype": torch.float32, "ignore_mismatched_sizes": True, **for_weights}
                model, found = AutoModel.from_pretrained(source, config=config, output_loading_info=True, **options)
                not_loaded = {*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])}
                _check_weights(model.eval(), tokenizer, not_loaded)
        except Exception as error:  # each file has a reader of its own, and they share no class of errors
            raise pin.load_error(error) from None
        return cls(pin, model, tokenizer, layers)


def _check_tokenizer(tokenizer: Any) -> None:
    if set(tokenizer.get_vocab().values()) <= set(tokenizer.all_special_ids):
        raise ValueError(f"its {type(tokenizer).__name__} has an empty vocabulary. {TOKENIZER_ADVICE}")
    if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id):
        raise ValueError(f"its tokenizer lacks a token such as [CLS], [SEP] or [UNK]. {_LIKE_BERT}")


def _check_weights(model: Any, tokenizer: Any, not_loaded: set[str]) -> None:
    """Run the model once, and refuse it if its states depend on any weight that was not loaded, or are not numbers."""
    absent = {name: weight for name, weight in model.named_parameters() if name in not_loaded}
    pieces = torch.tensor([[tokenizer.cls_token_id, tokenizer.unk_token_id, tokenizer.sep_token_id]])
    with torch.enable_grad():
        total = model(pieces, attention_mask=torch.ones_like(pieces), output_hidden_states=True).hidden_states[-1].sum()
        gradients = torch.autograd.grad(total, list(absent.values()), allow_unused=True) if absent else ()
    if needed := [name for name, gradient in zip(absent, gradients) if gradient is not None]:
        raise ValueError(
            f"{len(needed)} of its weights, such as {needed[0]}, are missing or have another size than config.json "
            "says, and would be random. Download it again, or give another encoder."
        )
    if not total.isfinite():
        raise ValueError("its weights give no finite numbers. Download it again, or give another encoder.")


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide transformers' notes and bars within the block, and fix its random numbers. One thread enters at a time."""
    from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars
    from transformers.utils import logging as settings

    logger = logging.getLogger("transformers")
    with seeded(0), ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.ERROR)
        if settings.is_progress_bar_enabled():
            if are_progress_bars_disabled():  # transformers' switch sets the hub's as well
                stack.callback(disable_progress_bars)
            stack.callback(settings.enable_progress_bar)
            settings.disable_progress_bar()
        yield
