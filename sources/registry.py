"""Builds a source from its table in the config. A kind's module is imported only when that kind is used."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from freshwiki.config.load import COMMON_SOURCE_KEYS
from freshwiki.config.settings import Config
from freshwiki.config.tables import read_table, suggestion
from freshwiki.errors import ConfigError, NotSetUpError

from .overlap import Competitor, GuardedSource, competing_sources, coverage_of
from .protocol import Context, Source

ENTRY_POINT_GROUP = "freshwiki.sources"
BUILT_IN = {
    "git": "freshwiki.sources.git.source:GitSource",
    "folder": "freshwiki.sources.folder.source:FolderSource",
    "notion": "freshwiki.sources.notion.source:NotionSource",
    "drive": "freshwiki.sources.drive.source:DriveSource",
    "slack": "freshwiki.sources.slack.source:SlackSource",
    "confluence": "freshwiki.sources.confluence.source:ConfluenceSource",
    "web-search": "freshwiki.sources.web.search:WebSearchSource",
    "web": "freshwiki.sources.web.source:WebSource",
}


def open_source(name: str, config: Config) -> Source:
    """Builds the named source, which leaves out the documents that belong to a source with a narrower audience.

    Raises ConfigError for a wrong table, and NotSetUpError for a plugin that does not load.
    """
    tables, cache = config.settings.sources, config.state / "cache" / "sources" / name
    source = _build(name, config, cache)
    coverage = coverage_of(source, tables[name].kind, tables[name].options)
    competitors = []
    for other, relation in competing_sources(name, config.settings).items():
        kind, options = tables[other].kind, tables[other].options
        other_source = _build(other, config, cache / "competitors" / other)
        other_coverage = coverage_of(other_source, kind, options)
        if other_coverage.system == coverage.system:
            competitor = Competitor(
                name=other,
                relation=relation,
                source=other_source,
                coverage=other_coverage,
                definition=repr((kind, options)),
            )
            competitors.append(competitor)
        else:
            other_source.close()
    if not competitors:
        return source
    guarded = GuardedSource(name, source, coverage, competitors)
    try:
        guarded.refuse_ties()
    except ConfigError as error:
        guarded.close()
        raise ConfigError(f"{config.path.name}: {error}") from error
    return cast(Source, guarded)


def _build(name: str, config: Config, cache: Path) -> Source:
    table, where = config.settings.sources[name], f"sources.{name}"
    context = Context(
        name=name,
        root=config.root,
        cache=cache,
        wiki_branch=config.settings.wiki.branch,
        team_wide=table.audience in (None, "team"),
    )
    try:
        source_class = _source_class(table.kind, where)
        source = source_class(read_table(table.options, source_class.Settings, where, also=COMMON_SOURCE_KEYS), context)
        if table.audience is None and not source.traits.team_by_default:
            source.close()
            raise ConfigError(f'[{where}] does not say who may read it. Add audience = "team", or a list of groups.')
    except ConfigError as error:
        raise ConfigError(f"{config.path.name}: {error}") from error
    return source


def source_for_location(text: str) -> dict[str, Any] | None:
    """Returns the config table, with its `kind`, for a pasted URL or path, or None if no kind of source knows it."""
    for kind in _kinds_by_precedence():
        table_for = getattr(_source_class(kind, "sources"), "table_for", None)
        if table_for and (table := table_for(text.strip())) is not None:
            return {"kind": kind, **table}
    return None


def _kinds_by_precedence() -> list[str]:
    # Every service's URL is also a web page, so `web` is asked last.
    return sorted(BUILT_IN | _plugins(), key=lambda kind: kind == "web")


def _source_class(kind: str, where: str) -> type[Source]:
    if kind in BUILT_IN:
        return cast(type[Source], resolve_name(BUILT_IN[kind]))
    plugins = _plugins()
    if kind not in plugins:
        raise ConfigError(f"[{where}] has the unknown kind {kind!r}. {suggestion(kind, [*BUILT_IN, *plugins])}")
    try:
        return cast(type[Source], resolve_name(plugins[kind]))
    except (ImportError, AttributeError) as error:
        raise NotSetUpError(f"The plugin for {kind!r} does not load: {error}. Reinstall or remove it.") from error


def _plugins() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINT_GROUP)}
