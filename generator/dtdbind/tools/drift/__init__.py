"""`dtdbind drift`: how real files depart from a DTD, and an extension and settings to fit.

`survey` reads each file once into a small `statistics.Survey`, and merges those.
`revision` decides which declarations must change, with `content_models` for the
content. `extension` writes the changes as a DTD, and `proposals` writes value types as
settings. `outputs` joins these steps.
"""
