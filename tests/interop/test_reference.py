"""The generated reference: it is fresh, and another program's validator takes the schema as we mean it."""

import json

import jsonschema
import pytest
import yaml
from support import LOADER, ROOT, step


@pytest.fixture(scope="module")
def validator():
    schema = json.loads((ROOT / "docs/pipeline.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def parameters_of(validator):
    for method, definition in validator.schema["definitions"].items():
        parameters = definition.get("properties", {}).get("parameters", {}).get("properties", {})
        for key, parameter in parameters.items():
            yield f"{method}.{key}", parameter


@pytest.mark.parametrize(("form", "page"), [("markdown", "methods.md"), ("schema", "pipeline.schema.json")])
def test_the_generated_pages_are_fresh(sinoflow, form, page):
    is_fresh = sinoflow("methods", "--format", form).stdout == (ROOT / "docs" / page).read_text()
    assert is_fresh, f"docs/{page} is stale: run scripts/renew-reference"


@pytest.mark.parametrize("file", sorted(ROOT.glob("pipelines/*.yaml")), ids=lambda file: file.stem)
def test_the_schema_takes_our_pipelines(validator, file):
    validator.validate(yaml.safe_load(file.read_text()))


def test_every_number_has_its_unit(validator):
    def takes_numbers(parameter):
        return any({"number", "integer"} & set(form.get("type", [])) for form in parameter.get("anyOf", []))

    labels = ("axis", "side", "name")
    numbers = {
        name: each
        for name, each in parameters_of(validator)
        if takes_numbers(each) and not name.endswith(labels)
    }
    assert len(numbers) > 100
    assert [name for name, each in numbers.items() if " Unit: " not in each["description"]] == []


def test_the_schema_takes_every_default(validator):
    for name, parameter in parameters_of(validator):
        if "default" in parameter:
            schema = {**parameter, "definitions": validator.schema["definitions"]}
            assert validator.evolve(schema=schema).is_valid(parameter["default"]), name


@pytest.mark.parametrize(
    ("written", "is_valid"),
    [
        (step("httomolibgpu.recon.rotation.find_center_vo", ind="mid", step=1, gpu_id=0), True),
        (step("httomolibgpu.recon.algorithm.FBP3d_tomobar", detector_pad=True, recon_size=None), True),
        (step("httomolibgpu.recon.algorithm.FBP3d_tomobar", detector_pad=20), True),
        (step("httomolibgpu.recon.rotation.find_center_vo", ind="top"), False),
        (step("httomolibgpu.recon.rotation.find_center_vo", smin=0.5), False),
        (step("httomolibgpu.recon.rotation.find_center_vo", ratio=0), False),
        (step("httomolibgpu.misc.corr.median_filter", kernel_size=4), False),
        (step("httomolibgpu.misc.corr.median_filter", kernal_size=3), False),
        (step("httomolibgpu.misc.corr.find_center_vo"), False),
        (step("tomopy.misc.corr.remove_outlier"), False),
        (step("nowhere.minus_log"), False),
    ],
)
def test_the_schema_agrees_with_check(sinoflow, tmp_path, validator, written, is_valid):
    (tmp_path / "p.yaml").write_text(yaml.safe_dump([LOADER, written]))
    sinoflow("check", "p.yaml", status=0 if is_valid else 1)
    assert validator.is_valid([LOADER, written]) == is_valid
