"""The `{-# ... #-}` section of a file, which holds the data of `dense_resource` constants."""

from xdsl.parser import Parser

_ALIGNMENT_BYTES = 4


def parse_metadata(parser: Parser) -> dict[str, bytes]:
    """Read a section, and return the blobs of the builtin dialect by name.

    The rest is for other tools, such as the pipeline of a crash reproducer, and is dropped.
    """
    blobs: dict[str, bytes] = {}

    def parse_key() -> str:
        key = parser.parse_identifier_or_str_literal()
        parser.parse_punctuation(":")
        return key

    def parse_entry(holds_blobs: bool) -> None:
        key, start = parse_key(), parser.pos
        if not holds_blobs:
            if parser.parse_optional_boolean() is None:
                parser.parse_str_literal()
            return
        text = parser.parse_str_literal()
        try:
            if not text.startswith("0x"):
                raise ValueError('it must start with "0x"')
            blobs[key] = bytes.fromhex(text[2:])[_ALIGNMENT_BYTES:]
        except ValueError as error:
            parser.raise_error(f"invalid data for resource '{key}': {error}", start)

    def parse_group(section: str) -> None:
        holds_blobs = (section, parse_key()) == ("dialect_resources", "builtin")
        parser.parse_comma_separated_list(parser.Delimiter.BRACES, lambda: parse_entry(holds_blobs))

    def parse_section() -> None:
        section = parse_key()
        parser.parse_comma_separated_list(parser.Delimiter.BRACES, lambda: parse_group(section))

    parser.parse_comma_separated_list(parser.Delimiter.METADATA_TOKEN, parse_section)
    return blobs
