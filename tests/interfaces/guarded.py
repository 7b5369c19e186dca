"""A server with sign-in and a restricted source."""

from contextlib import contextmanager

from tests.fakes.oidc import CLIENT_ID, CLIENT_SECRET, oidc_provider
from tests.interfaces.servers import Server, free_port
from tests.project import Project, for_managers

BONUS = "What is the largest bonus that a manager may award?"
SECRET = "9,000 euros"
DANA, SAM, ROBOT, HASTY = (name.ljust(40, "x") for name in ("dana", "sam", "robot", "hasty"))
ENV = {
    "T_DANA": DANA,
    "T_SAM": SAM,
    "T_ROBOT": ROBOT,
    "T_HASTY": HASTY,
    "FRESHWIKI_OIDC_SECRET": CLIENT_SECRET,
    "FRESHWIKI_SESSION_SECRET": "s" * 40,
}
CONFIG = for_managers("pay", "Dana@example.com")
CONFIG += """
[categories.bonuses]
description = "Bonuses that managers award"
sources = ["pay"]
repo = "bonuses-wiki"

[server]
url = "http://127.0.0.1:{port}"
admins = ["managers"]
requests_per_minute = 400
oidc = {{ issuer = "{issuer}", client_id = "{client}", domains = ["example.com"] }}

[server.tokens]
dana = {{ token_env = "T_DANA", person = "dana@example.com" }}
sam = {{ token_env = "T_SAM", person = "sam@example.com" }}
robot = {{ token_env = "T_ROBOT" }}
hasty = {{ token_env = "T_HASTY" }}
"""


@contextmanager
def guarded_server(root):
    port = free_port()
    with oidc_provider() as provider, Project(root) as project:
        project.configure(CONFIG.format(port=port, issuer=provider.url, client=CLIENT_ID))
        project.write("pay/bonus.md", f"# Bonuses\n\nThe largest bonus that a manager may award is {SECRET}.\n")
        with Server(project, port, **ENV) as server:
            server.provider = provider
            (server.restricted_entry,) = server.caller(DANA).learn(BONUS)["entries"]
            yield server
