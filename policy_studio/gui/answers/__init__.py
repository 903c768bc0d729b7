"""An answer with its reasons, its proof and the checker's verdict."""
