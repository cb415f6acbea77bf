"""For `gunicorn wsgi:app`, which reads its settings from gunicorn.conf.py."""

from app.web import create_server_app

app = create_server_app()
