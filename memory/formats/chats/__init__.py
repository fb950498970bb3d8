"""Read exports of chats, mail and meetings. Each reader gives `Conversation`s; detection.py picks one."""
