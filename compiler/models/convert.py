"""Turns a BERT or RoBERTa model's safetensors into an int8 CTranslate2 model, once."""

import shutil
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from ctranslate2 import specs
from ctranslate2.specs.common_spec import Activation, EmbeddingsMerge
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from .card import CARD, Card
from .location import CONFIG, POOLING, TOKENIZER, WEIGHTS, ModelLocation, Role

Weights = dict[str, NDArray[Any]]

ACTIVATIONS = {"gelu": Activation.GELU, "gelu_new": Activation.GELUTanh, "relu": Activation.RELU}
ENTAILMENT_LABELS = ("entailment", "neutral", "contradiction")
MAX_TOKENS = {"embedder": 256, "reranker": 512, "entailment": 256}


class Architecture(msgspec.Struct, frozen=True):
    """The fields of a model's config.json that the conversion needs."""

    num_hidden_layers: int
    num_attention_heads: int
    max_position_embeddings: int
    model_type: str
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12
    pad_token_id: int = 0
    id2label: dict[int, str] = {}

    @property
    def first_position(self) -> int:
        """RoBERTa numbers positions from after its padding id."""
        return 0 if self.model_type == "bert" else self.pad_token_id + 1


class Pooling(msgspec.Struct, frozen=True):
    """The field of an embedder's pooling settings that the conversion needs."""

    pooling_mode_cls_token: bool = False


def convert(origin: ModelLocation) -> None:
    """Writes the converted model to `origin.home`.

    When several processes try at once, only one does the work. A process that is killed leaves nothing in the way.
    """
    draft = origin.home.with_name(origin.home.name + ".draft")
    try:
        origin.home.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(origin.home.with_name(origin.home.name + ".lock")):
            if origin.home.exists():
                return
            source = origin.folder or _download(origin)
            if missing := [name for name in (CONFIG, TOKENIZER, WEIGHTS) if not (source / name).is_file()]:
                raise origin.unavailable(f"{source} has no {missing[0]}")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            _write(origin, source, draft)
            draft.rename(origin.home)
    except OSError as error:
        fix = f"check that {origin.home.parent} can be written to, or set XDG_CACHE_HOME to another folder"
        raise origin.unavailable(error, fix) from error
    except KeyError as error:
        raise origin.unavailable(f"it is not a BERT or RoBERTa {origin.role} model, as it has no {error}") from error
    except (ValueError, TypeError, msgspec.DecodeError, SafetensorError) as error:
        raise origin.unavailable(error) from error


def _download(origin: ModelLocation) -> Path:
    from .download import download

    return download(origin)


def _write(origin: ModelLocation, source: Path, target: Path) -> None:
    architecture = msgspec.json.decode((source / CONFIG).read_bytes(), type=Architecture)
    if architecture.model_type not in ("bert", "roberta", "xlm-roberta"):
        raise ValueError(f"it is of type {architecture.model_type}, and only BERT and RoBERTa models can be run")
    weights = {
        name.removeprefix("bert.").removeprefix("roberta."): tensor.astype(np.float32, copy=False)
        for name, tensor in load_file(source / WEIGHTS).items()
    }
    spec = specs.TransformerEncoderModelSpec(_encoder(architecture, weights), pooling_layer=origin.role != "embedder")
    head = [] if origin.role == "embedder" else _fill_classifier(spec, weights, origin.role, architecture)
    words = weights["embeddings.word_embeddings.weight"]
    spec.register_vocabulary([""] * len(words))
    spec.config.layer_norm_epsilon = architecture.layer_norm_eps
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    # The model is given token ids, so reading a vocabulary would only slow its loading.
    (target / "vocabulary.json").write_text("[]")

    pooling = Pooling()
    if (source / POOLING).is_file():
        pooling = msgspec.json.decode((source / POOLING).read_bytes(), type=Pooling)
    card = Card(
        max_tokens=min(MAX_TOKENS[origin.role], architecture.max_position_embeddings - architecture.first_position),
        width=words.shape[1],
        has_segments=len(weights["embeddings.token_type_embeddings.weight"]) > 1,
        pools_first_token=pooling.pooling_mode_cls_token,
        head=head,
    )
    (target / CARD).write_bytes(msgspec.json.encode(card))
    shutil.copyfile(source / TOKENIZER, target / TOKENIZER)


def _fill_classifier(spec: Any, weights: Weights, role: Role, architecture: Architecture) -> list[list[float]]:
    """Fills the pooling layer, and returns the last layer for the card, because CTranslate2 does not run that."""
    if "classifier.dense.weight" in weights:
        dense, output = "classifier.dense", "classifier.out_proj"
    else:
        dense, output = "pooler.dense", "classifier"
    _fill_linear(spec.pooler_dense, weights, dense)
    rows = np.column_stack([weights[f"{output}.weight"], weights[f"{output}.bias"]])
    head: list[list[float]] = rows[_outputs(role, architecture, len(rows))].tolist()
    return head


def _outputs(role: Role, architecture: Architecture, count: int) -> list[int]:
    """The positions of the classifier's outputs, in the order in which its role reads them."""
    if role == "reranker":
        if count != 1:
            raise ValueError(f"a reranker gives one score, and this gives {count}")
        return [0]
    positions = {label.lower(): position for position, label in architecture.id2label.items()}
    return [positions[label] for label in ENTAILMENT_LABELS]


def _encoder(architecture: Architecture, weights: Weights) -> Any:
    encoder = specs.TransformerEncoderSpec(
        architecture.num_hidden_layers,
        architecture.num_attention_heads,
        pre_norm=False,
        activation=ACTIVATIONS[architecture.hidden_act],
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    encoder.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    positions = weights["embeddings.position_embeddings.weight"]
    encoder.position_encodings.encodings = positions[architecture.first_position :]
    _fill_norm(encoder.layernorm_embedding, weights, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        prefix = f"encoder.layer.{number}"
        projections = [f"{prefix}.attention.self.{part}" for part in ("query", "key", "value")]
        _fill_linear(layer.self_attention.linear[0], weights, *projections)
        _fill_linear(layer.self_attention.linear[1], weights, f"{prefix}.attention.output.dense")
        _fill_norm(layer.self_attention.layer_norm, weights, f"{prefix}.attention.output.LayerNorm")
        _fill_linear(layer.ffn.linear_0, weights, f"{prefix}.intermediate.dense")
        _fill_linear(layer.ffn.linear_1, weights, f"{prefix}.output.dense")
        _fill_norm(layer.ffn.layer_norm, weights, f"{prefix}.output.LayerNorm")
    return encoder


def _fill_linear(spec: Any, weights: Weights, *names: str) -> None:
    """Several layers that read one input are fused into one."""
    parts = [weights[f"{name}.weight"] for name in names]
    spec.weight = parts[0] if len(parts) == 1 else np.concatenate(parts)
    spec.bias = np.concatenate([weights[f"{name}.bias"] for name in names])


def _fill_norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
