# The documents that are text. After a change, run record.py again.
backups.rst: |
  Backups
  =======

  Schedule
  ~~~~~~~~

  The :class:`~relay.Archiver` keeps backups for **14 days**, as ``keep_days`` says.

  .. warning::

     Restoring a backup deletes all newer uploads.

  To start a backup by hand, run this:

  .. code-block:: sh

     relay backup --now

  Quotas
  ~~~~~~

  ====  =============
  Plan  Storage quota
  ====  =============
  Solo  5 GB
  Team  900 GB
  ====  =============

  Tapes
  ~~~~~

  Tapes go to the vault.

  ..
     The vault door code is 4471.
install.adoc: |
  = Installing
  :java-version: 21

  == Requirements

  The server requires Java {java-version} or later.

  NOTE: The server needs *4 GB* of memory, as https://example.com/sizing[the sizing guide] explains.

  == Upgrading

  To upgrade the server:

  . Stop the service.
  . Run `relay migrate`.
  . Start the service.
logs.mdx: |
  ---
  title: Logs
  ---
  import Tabs from '@theme/Tabs';

  <Tabs>
  <TabItem value="win" label="Windows">

  Logs are written to `C:\ProgramData\relay.log`.

  </TabItem>
  </Tabs>

  ## Tokens

  :::warning
  Tokens last for 12 hours.
  :::
travel.md: |
  ---
  title: Travel
  limit: 80
  ---

  ## Trains

  Book train tickets in {% slack_channel "travel" %} or on [the portal]({% page "/portal/" %}).

  ## Hotels

  A hotel may cost up to {{ page.limit }} euros a night.

  ## Visas

  {{% alert title="Contractors" color="warning" %}}
  Visa fees are refunded within 30 days.
  {{% /alert %}}
parking.mdx: |
  # Parking

  Bicycles go in the yard.

  {/*

  The garage gate opens with badge 77.

  */}
rates.csv: |
  Mileage rates 2027
  Vehicle,Rate per km,Yearly cap
  Car,0.42,9000 km
  Motorbike,0.21,6000 km

  Meal,Allowance
  Lunch,14 euros
  Dinner,28 euros
support.html: |
  <html><head><title>Support</title></head><body><main><h1>Support</h1>
  <h2>Response times</h2>
  <table>
  <tr><th rowspan="2">Severity</th><th colspan="2">First response</th></tr>
  <tr><th>Weekday</th><th>Weekend</th></tr>
  <tr><td>Critical</td><td>15 minutes</td><td>45 minutes</td></tr>
  <tr><td>Minor</td><td>2 days</td><td>3 days</td></tr>
  </table>
  <h2>Hotline</h2><p>The support hotline closes at 19:30.</p>
  <h2>Gateway</h2>
  <table>
  <tr><th>Owner</th><td>Platform</td></tr>
  <tr><th>Port</th><td>8443</td></tr>
  <tr><th>Region</th><td>Frankfurt</td></tr>
  </table>
  </main></body></html>
retry.py: |
  """Sends webhooks."""

  MAX_WEBHOOK_ATTEMPTS = 7


  def should_resend(attempts):
      """A webhook is resent until its attempts run out."""
      return attempts < MAX_WEBHOOK_ATTEMPTS
service.yaml: |
  # The search service.
  autoscaling:
    min_replicas: 3
    max_replicas: 11
  probe:
    path: /healthz
mailer.json: |
  {
    "smtp": {"host": "mail.example.com", "port": 2525},
    "sender": {"name": "Relay"}
  }
kitchen.txt: |
  KITCHEN
  =======

  Fridge
  ------

  The fridge is emptied every Friday at noon.

  Coffee
  ------

  Descale the coffee machine after max. 200 cups, with citric acid.
