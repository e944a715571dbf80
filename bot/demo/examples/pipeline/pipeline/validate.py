"""A quick check that the pipeline runs. `output_contract` checks what it prints."""

import json

from extract import extract

print(json.dumps(extract("We use Redis.")))
