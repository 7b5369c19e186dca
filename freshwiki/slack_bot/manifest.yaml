display_information:
  name: freshwiki
  description: Answers questions from your team's documents, with sources that it has just checked.
  background_color: "#1f6f54"
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: freshwiki
    always_online: true
  shortcuts:
    - name: Use as the answer
      type: message
      callback_id: use-as-answer
      description: Teach this reply as the answer to its thread
  slash_commands:
    - command: /freshwiki
      description: Ask a question. Only you see the answer.
      usage_hint: a question, or teach, inbox or news
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - commands
      - groups:history
      - groups:read
      - im:history
      - im:read
      - mpim:history
      - mpim:read
      - reactions:read
      - users:read
      - users:read.email
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - reaction_added
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
