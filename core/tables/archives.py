"""What the standard library raises on a packed file that is damaged or locked."""

import lzma
import zipfile
import zlib

DAMAGE = OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError
