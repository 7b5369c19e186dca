import pytest

from freshwiki.sources.secrets import is_secret_file, looks_like_credential

# Built from parts, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Lm9Xw4Rt8Vb3Nc6Hj1Ys5Df0Gp2Aa7Ee4Uu9"


@pytest.mark.parametrize(
    "text",
    [
        "Use AKIA" + RANDOM[:16].upper() + " for the bucket.",
        "The bot signs in with `ghp_" + RANDOM[:36] + "`.",
        "The bot signs in with ghp\\_" + RANDOM[:36] + ".",
        "xoxb-" + "1234567890-" + RANDOM[:24],
        "sk-ant-" + "api03-" + RANDOM,
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + RANDOM * 2,
        "eyJ" + RANDOM[:15] + ".eyJ" + RANDOM + "." + RANDOM,
        "https://hooks.slack.com/" + "services/T0AB/B0CD/" + RANDOM[:24],
        "Connect to postgresql://app:" + "plumtree@db.example.com/app.",
        "curl -H 'Authorization: Bearer " + RANDOM + "'",
        "export DEPLOY_TOKEN=" + RANDOM,
        '"api_key": "' + "9f86d081884c7d659a2feaa0c55ad015" + '"',
        "The Wi-Fi password is **Tr0ub4dor&3**.",
        "The password for the staging database is `hunter2!`.",
        "**Password:** Spring2027",
        "mysql --password=" + "s3cr3tpw",
    ],
)
def test_credentials(text):
    assert looks_like_credential(text)


@pytest.mark.parametrize(
    "text",
    [
        "Your password is reset every 90 days.",
        "The password is 12-character at least, and the password is SHA-256 hashed.",
        "Password: required. Keep it in 1Password.",
        "The password is base64-encoded.",
        "Reset your password: https://example.com/reset?step=2",
        "Set the token with `export UV_PUBLISH_TOKEN=<your token>` or `--token $TOKEN`.",
        "password: ${{ secrets.PYPI_PASSWORD2 }}",
        "Use https://user:password@example.com or https://me:${TOKEN}@example.com.",
        "The access key is AKIA" + "IOSFODNN7EXAMPLE.",
        "A key file starts with -----BEGIN RSA " + "PRIVATE KEY-----.",
        "Bot tokens start with xoxb- and personal ones with ghp_.",
        "Pass --starting-token " + RANDOM + " to get the next page.",
        "The secret is arn:aws:secretsmanager:us-east-1:123456789012:secret:db-a1B2c3.",
        "token = os.environ.get('DEPLOY_TOKEN_2')",
        "Pin the action to commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b.",
        "Run `sudo passwd ec2-user`.",
        "Basic authentication/authorization is off.",
        "パスワードは90日ごとに変更します。",
    ],
)
def test_talk_of_credentials(text):
    assert not looks_like_credential(text)


def test_files_of_secrets():
    secret = [".env.local", "ID_RSA", "credentials", "secrets.prod.yaml", "client_secret_1.json", "api-keys.txt"]
    ordinary = ["secrets.md", "secrets.py", "password-policy.txt", "environment.yaml", "keyboard.json"]
    assert [name for name in secret + ordinary if is_secret_file(name)] == secret
