"""How much text the reader takes. Each limit is far above what real kernels need."""

TEXT_SIZE = 64 << 20
"""Characters of text, counting each alias as the text that it stands for."""

CONSTANT_BYTES = 256 << 20
"""Bytes in all dense constants together. A splat counts in full."""

NESTING = 64
"""Regions within regions; and, apart from those, attributes, types and locations within others."""

BLOCKS = 500
"""Blocks in one region."""

RANK = 32
"""Dims of a tensor, memref or vector."""

INTEGER_WIDTH = 4096
"""Bits in an integer type."""

AFFINE_OPERATIONS = 200
"""Operations in one affine map or set."""
