import json

import pytest

from benchtui.sources.open import open_sources


@pytest.fixture
def opened(tmp_path):
    """Opens files given by name: text, records for JSON Lines, or any value for JSON."""

    def opened(files, sources=None, **options):
        for name, content in files.items():
            if name.endswith(".jsonl"):
                content = "".join(json.dumps(record) + "\n" for record in content)
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return open_sources([tmp_path / name for name in sources or files], **options)

    return opened
