"""Pieces of assembly formats that several dialects share."""


def typed_fields(fields: str) -> str:
    """The format of `, %a : A, [%b, %c : B, C]`, from `"a [b]"`.

    `?a` is optional, and `,` stands for one more comma.
    """
    text = ""
    for field in fields.split():
        name = field.strip("?[]")
        forms = {
            ",": " `,`",
            "?": f" (`,` ${name}^ `:` type(${name}))?",
            "[": f" `,` `[` ${name} `:` type(${name}) `]`",
        }
        text += forms.get(field[0], f" `,` ${name} `:` type(${name})")
    return text
