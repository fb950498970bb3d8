"""Read exports of chats, mail and meetings. Each reader gives `Conversation`s; exports.py picks one."""
