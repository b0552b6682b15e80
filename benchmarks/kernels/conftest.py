from support import variant

__all__ = ["variant"]
