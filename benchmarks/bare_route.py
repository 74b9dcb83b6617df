"""The yardstick of submit.py: a synchronous FastAPI route that only inserts its body through a SQLAlchemy session."""

import sys

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sqlalchemy import Text, create_engine, event
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from app.server import listen


class Base(DeclarativeBase):
    pass


class Row(Base):
    __tablename__ = "bare_reports"
    id: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str] = mapped_column(Text)


class Body(BaseModel):
    text: str


def main(path: str, journal_mode: str, synchronous: str) -> None:
    """Serve on a free port, with a SQLite file that is as durable as the arguments say."""
    engine = create_engine(f"sqlite:///{path}", connect_args={"timeout": 60}, pool_size=16)
    pragmas = f"PRAGMA journal_mode={journal_mode}; PRAGMA synchronous={synchronous}"
    event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
    Base.metadata.create_all(engine)
    app = FastAPI()

    @app.post("/api/v1/reports", status_code=201)
    def submit(body: Body) -> dict[str, int]:
        with Session(engine, expire_on_commit=False) as session:
            row = Row(text=body.text)
            session.add(row)
            session.commit()
            return {"id": row.id}

    listener = listen.bind("127.0.0.1", 0)
    print(f"listening on {listen.url_of(listener)}", flush=True)
    uvicorn.Server(uvicorn.Config(app, http="h11", log_level="warning")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
