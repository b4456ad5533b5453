"""Compares the types of public functions, fields and constants, which cargo-semver-checks leaves out."""

from collections.abc import Iterator

from .programs import Json


class Crate:
    def __init__(self, document: Json) -> None:
        self.index = document["index"]
        self.paths = document["paths"]
        root = self.index[str(document["root"])]
        self.public = dict(self.members(root, root["name"]))
        self.names: dict[int, set[str]] = {}
        for path, item in self.public.items():
            self.names.setdefault(item["id"], set()).add(path.rpartition("::")[2])

    def items(self, ids: list[int | None]) -> list[Json]:
        return [self.index[str(item_id)] for item_id in ids if str(item_id) in self.index]

    def children(self, item: Json) -> list[Json]:
        [(kind, inner)] = item["inner"].items()
        if kind not in ("module", "struct", "enum", "variant", "trait"):
            return []
        shape = inner.get("kind")
        fields = next(iter(shape.values())) if isinstance(shape, dict) else []
        fields = fields["fields"] if isinstance(fields, dict) else fields
        impls = [impl["inner"]["impl"] for impl in self.items(inner.get("impls", []))]
        methods = [method for impl in impls if not impl["trait"] for method in self.items(impl["items"])]
        own = self.items([*inner.get("items", []), *inner.get("variants", []), *fields])
        inherits_visibility = kind in ("enum", "variant", "trait")
        public = [child for child in own if inherits_visibility or child["visibility"] == "public"]
        return public + [method for method in methods if method["visibility"] == "public"]

    def members(self, item: Json, path: str) -> Iterator[tuple[str, Json]]:
        for child in self.children(item):
            use = child["inner"].get("use")
            for target in self.items([use["id"]]) if use else [child]:
                if use and use["is_glob"]:
                    yield from self.members(target, path)
                else:
                    child_path = f"{path}::{(use or child)['name']}"
                    # A field and a method may have the same name.
                    yield child_path + "()" * ("function" in target["inner"]), target
                    yield from self.members(target, child_path)

    def names_of(self, reference: Json) -> set[str]:
        """A type that was renamed goes by its old name too, if it is re-exported so."""
        defined_as = self.paths.get(str(reference["id"]), {"path": [reference["path"]]})["path"][-1]
        return self.names.get(reference["id"], set()) | {defined_as}


def types_in(item: Json) -> Json:
    [(kind, inner)] = item["inner"].items()
    if kind == "function":
        inputs = [input_type for _, input_type in inner["sig"]["inputs"]]
        return [inputs, inner["sig"]["output"], inner["header"]["is_async"]]
    if kind == "struct_field":
        return inner
    return inner["type"] if kind in ("constant", "static", "assoc_const") else None


def are_alike(old: Json, new: Json, crates: tuple[Crate, Crate]) -> bool:
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        if "id" in old:
            is_same_type = bool(crates[0].names_of(old) & crates[1].names_of(new))
            return is_same_type and are_alike(old["args"], new["args"], crates)
        return all(are_alike(old[key], new[key], crates) for key in old)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return all(are_alike(old_part, new_part, crates) for old_part, new_part in zip(old, new, strict=True))
    return bool(old == new)


def check(old_document: Json, new_document: Json) -> Iterator[str]:
    old, new = Crate(old_document), Crate(new_document)
    for path, item in old.public.items():
        if path in new.public and not are_alike(types_in(item), types_in(new.public[path]), (old, new)):
            yield f"the types of {path} have changed"
