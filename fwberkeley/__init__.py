"""Chinese constituency parsing with function-word phrases and the Berkeley Parser.

`__init__.pyi` lists the public names. Each loads on first use, so importing the package starts no JVM and no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
