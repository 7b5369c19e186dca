"""The tree-sitter grammar for each kind of file, and the kinds of node that define something in them."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from tree_sitter import Language

from freshwiki.stop_words import word_set

_SUFFIXES = {
    "bash": "sh bash zsh",
    "c": "c",
    "c_sharp": "cs",
    "cpp": "h cc cpp cxx hpp",
    "go": "go",
    "hcl": "tf hcl",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "kotlin": "kt kts",
    "lua": "lua",
    "php.language_php": "php",
    "python": "py pyi bzl",
    "ruby": "rb rakefile",
    "rust": "rs",
    "scala": "scala",
    "sql": "sql",
    "swift": "swift",
    "typescript.language_tsx": "tsx",
    "typescript.language_typescript": "ts",
}
_GRAMMARS = {suffix: grammar for grammar, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

FUNCTIONS = word_set(
    """function_definition function_declaration function_item function_signature generator_function_declaration
    method singleton_method method_definition method_declaration constructor_declaration init_declaration
    macro_definition preproc_function_def"""
)
CLASSES = word_set(
    """class module class_definition class_declaration abstract_class_declaration class_specifier struct_specifier
    struct_declaration record_declaration object_declaration object_definition interface_declaration enum_declaration
    trait_declaration trait_definition trait_item impl_item mod_item internal_module"""
)
"""Their members are definitions too."""
TYPES = word_set(
    """type_spec type_alias type_alias_declaration type_alias_statement type_definition type_item struct_item enum_item
    union_item enum_specifier enum_definition protocol_declaration annotation_type_declaration
    create_table create_view create_materialized_view create_function create_type create_index create_trigger"""
)
VARIABLES = word_set(
    """assignment assignment_expression variable_declarator const_spec var_spec const_item static_item const_element
    init_declarator preproc_def property_declaration val_definition field_definition public_field_definition"""
)
ANONYMOUS_FUNCTIONS = word_set("function_expression arrow_function func_literal lambda lambda_literal do_block")
ANNOTATIONS = word_set(
    "comment line_comment block_comment multiline_comment marginalia decorator attribute_item template_parameter_list"
)
"""On the lines directly above a definition, they belong to it."""


def lacks_grammar(suffix: str) -> bool:
    """Whether the grammar for such files is in an extra that is not installed."""
    package = _GRAMMARS.get(suffix, "").partition(".")[0]
    return bool(package) and not find_spec(f"tree_sitter_{package}")


def installed_suffixes() -> list[str]:
    """The suffixes whose grammar is installed."""
    return [suffix for suffix in _GRAMMARS if not lacks_grammar(suffix)]


@cache
def language_of(suffix: str) -> Language | None:
    """Returns None if there is no grammar for such files, or if it is in an extra that is not installed."""
    package, _, function = _GRAMMARS.get(suffix, "").partition(".")
    if not package or lacks_grammar(suffix):
        return None
    return Language(getattr(import_module(f"tree_sitter_{package}"), function or "language")())
