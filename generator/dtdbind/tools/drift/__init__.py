"""How real files depart from a DTD, and the extension and settings that describe them.

`survey` reads each file once into a small `evidence.Survey`, and those merge in
any order. `revision` decides what the DTD must become, and `extension` and
`proposals` put that into the text which `outputs` writes.
"""
