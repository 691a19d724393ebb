"""The live app. It shows events and decides nothing."""
