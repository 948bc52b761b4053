"""Writes a tiny random LUKE and SpanBERT in their published formats, with what transformers
makes of one sentence. Run it in this folder, with torch and transformers installed."""

import json
import string
from pathlib import Path

import torch
import transformers as hf

TEXT = " Ada Roe left Tarn Shipping in May."
SPANS = [(14, 27), (1, 8)]
SHAPE = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "max_position_embeddings": 130,
}


def save(name, model, files, expected, **options):
    folder = Path(name)
    folder.mkdir(exist_ok=True)
    torch.save(model.state_dict(), folder / "pytorch_model.bin", **options)
    files["config.json"] = model.config.to_json_string()
    files["expected.json"] = json.dumps(expected)
    for file, text in files.items():
        (folder / file).write_text(text + "\n", encoding="utf-8")


def scramble(model):
    """The usual start is so near zero that a wrong query would go unseen."""
    for name, parameter in model.named_parameters():
        parameter.normal_(1.0 if "LayerNorm.weight" in name else 0.0, 0.4)
    return model.eval()


def luke():
    merges = [("Ġ", "i"), ("Ġi", "n"), ("n", "g"), ("i", "ng")]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "Ġ", *string.ascii_letters, *".,@#"]
    pieces += [a + b for a, b in merges] + ["<mask>"]
    vocabulary = {piece: n for n, piece in enumerate(pieces)}
    added = {"<ent>": len(pieces), "<ent2>": len(pieces) + 1}
    config = hf.LukeConfig(
        vocab_size=len(pieces) + 2,
        entity_vocab_size=4,
        entity_emb_size=8,
        type_vocab_size=1,
        **SHAPE,
    )
    model = scramble(hf.LukeForMaskedLM(config))
    tokenizer = hf.LukeTokenizer(
        vocab=vocabulary | added,
        merges=merges,
        entity_vocab={"[PAD]": 0, "[UNK]": 1, "[MASK]": 2, "[MASK2]": 3},
        task="entity_pair_classification",
    )
    inputs = tokenizer(TEXT, entity_spans=SPANS, return_tensors="pt")
    output = model.luke(**inputs)
    states = torch.cat([output.last_hidden_state[0], output.entity_last_hidden_state[0]])
    files = {
        "vocab.json": json.dumps(vocabulary),
        "added_tokens.json": json.dumps(added),
        "merges.txt": "\n".join(["#version: 0.2", *map(" ".join, merges)]),
    }
    expected = {"ids": inputs["input_ids"][0].tolist(), "states": states.flatten().tolist()}
    save("luke", model, files, expected)


def spanbert():
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "in", "person", "organisation"]
    pieces += [*string.ascii_letters, *("##" + letter for letter in string.ascii_letters)]
    config = hf.BertConfig(vocab_size=len(pieces), **SHAPE)
    model = scramble(hf.BertForMaskedLM(config)).half().float()
    vocabulary = {piece: n for n, piece in enumerate(pieces)}
    tokenizer = hf.BertTokenizer(vocab=vocabulary, do_lower_case=False)
    inputs = tokenizer("person left organisation in May.", return_tensors="pt")
    states = model.bert(**inputs).last_hidden_state[0]
    expected = {"ids": inputs["input_ids"][0].tolist(), "states": states.flatten().tolist()}
    files = {"vocab.txt": "\n".join(pieces)}
    save("spanbert", model.half(), files, expected, _use_new_zipfile_serialization=False)


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        luke()
        spanbert()
