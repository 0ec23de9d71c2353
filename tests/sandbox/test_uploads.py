import os

import pytest

from agents.sandbox.sandbox import MAX_FILE_BYTES
from agents.types import ToolError


async def test_awkward_names_become_ones_that_code_can_spell(session, tmp_path):
    names = [
        "Ma\u0308rz.csv",
        "9.41\u202fAM.csv",
        'a "b"\nc.csv',
        os.fsdecode(b"caf\xe9.csv"),
        "销售 (1).csv",
    ]
    for name in names:
        (tmp_path / name).write_text("n\n7\n")
    paths = await session.sandbox.put([tmp_path / name for name in names])
    assert paths == [f"inputs/{n}.csv" for n in ("März", "9.41_AM", "a _b__c", "caf_", "销售 (1)")]
    assert await session.output(f"print(sum(read_table(path).n[0] for path in {paths}))") == "35"


async def test_a_file_over_the_limit_is_refused_and_the_others_arrive(session, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    (tmp_path / "small.csv").write_text("n\n7\n")
    with pytest.raises(
        ToolError, match=r"huge\.csv .* limit of 100 MB\. These did arrive: inputs/small\.csv"
    ):
        await session.sandbox.put([tmp_path / "huge.csv", tmp_path / "small.csv"])
    assert list(await session.sandbox.listing()) == ["inputs/small.csv"]


async def test_a_file_that_is_not_utf_8_is_read_inside_the_sandbox(session, tmp_path):
    (tmp_path / "cities.csv").write_bytes("city,n\n北京,1\n上海,2\n".encode("gbk"))
    await session.sandbox.put([tmp_path / "cities.csv"])
    said = await session.output("print(*read_table('inputs/cities.csv').city)")
    assert "read as gb18030" in said and said.endswith("北京 上海")
