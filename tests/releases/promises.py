"""What one OpenAPI document promised that another does not."""

from dataclasses import dataclass, field


@dataclass
class Shape:
    """A schema, with its alternatives joined."""

    types: set = field(default_factory=set)  # none means any
    values: set | None = field(default_factory=set)
    fields: dict = field(default_factory=dict)
    required: set | None = None


def broken(old, new):
    after = _operations(new)
    problems = []
    for name, before in _operations(old).items():
        if name not in after:
            problems.append(f"{name} is gone")
            continue
        for place, schema in before.items():
            if place in after[name]:
                pair = _shape(old, schema), _shape(new, after[name][place])
                problems += _compare(old, new, *pair, f"{name} {place}", set())
            else:
                problems.append(f"{name} {place} is gone")
    return problems


def _operations(document):
    return {
        f"{method.upper()} {path}": _schemas(operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def _schemas(operation):
    parameters = operation.get("parameters", [])
    schemas = {
        "request parameters": {
            "properties": {each["name"]: each["schema"] for each in parameters},
            "required": [each["name"] for each in parameters if each.get("required")],
        }
    }
    messages = {f"reply {status}": it for status, it in operation["responses"].items()}
    for name, message in (messages | {"request": operation.get("requestBody", {})}).items():
        schemas[name] = {}
        schemas |= {f"{name} {kind}": it.get("schema", {}) for kind, it in message.get("content", {}).items()}
    return schemas


def _alternatives(document, schema):
    if "$ref" in schema:
        return _alternatives(document, document["components"]["schemas"][schema["$ref"].split("/")[-1]])
    parts = [each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, [])]
    return [it for each in parts for it in _alternatives(document, each)] if parts else [schema]


def _shape(document, schema):
    shape = Shape()
    for each in _alternatives(document, schema):
        kinds = each.get("type", [])
        shape.types |= {kinds} if isinstance(kinds, str) else set(kinds)
        if kinds == "null":
            continue
        values = each.get("enum") or ([each["const"]] if "const" in each else None)
        shape.values = None if values is None or shape.values is None else shape.values | set(values)
        inner = {"[]": each.get("items"), "*": each.get("additionalProperties")}
        fields = each.get("properties", {}) | {k: it for k, it in inner.items() if isinstance(it, dict)}
        for name, its in fields.items():  # several alternatives may have a field of one name
            shape.fields.setdefault(name, []).append(its)
        required = set(each.get("required", []))
        shape.required = required if shape.required is None else shape.required & required
    return shape


def _compare(old, new, before, after, place, seen):
    is_request = " request" in place
    narrow, wide = (before, after) if is_request else (after, before)
    if wide.types and (not narrow.types or narrow.types - wide.types):
        yield f"{place} changed type"
    if after.values and (before.values - after.values if before.values else is_request):
        yield f"{place} lost a value"
    for name in sorted((wide.required or set()) - (narrow.required or set())):
        yield f"{place}.{name} is now {'required' if is_request else 'optional'}"
    for name, schemas in before.fields.items():
        if name not in after.fields:
            yield f"{place}.{name} is gone"
        elif (key := tuple(map(id, schemas))) not in seen:  # a schema may hold itself
            seen.add(key)
            pair = _shape(old, {"anyOf": schemas}), _shape(new, {"anyOf": after.fields[name]})
            yield from _compare(old, new, *pair, f"{place}.{name}", seen)
