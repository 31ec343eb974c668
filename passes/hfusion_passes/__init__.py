"""The passes of hfusion-xdsl. Their names are the public interface; see docs/passes.md."""
