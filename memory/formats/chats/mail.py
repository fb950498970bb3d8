"""Read one mail, or a mailbox, as a conversation for each thread."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import parseaddr

from dateutil import parser as date_parser

from banks.errors import Refusal, TooLarge
from memory.formats.chats.mail_bodies import own_words, unwrap_forward, with_fenced_patches, without_quotation
from memory.formats.chats.messages import Conversation, Message, plain_name
from memory.formats.decoding import decode
from memory.text.rendering import escape

MAILBOX_SEPARATOR = r"From \S+ +\w{3},? [^\n]*\d\d:\d\d[^\n]*\n(?=[\w-]+:)"
HEADERS = re.compile(r"(?:[\w-]+:[^\n]*\n(?:[ \t]+\S[^\n]*\n)*+)++\n")
PREFIXES = re.compile(
    r"^(?:\s*(?:re|aw|sv|antw|(?P<forward>fwd?|wg|tr|rv))\s*(?:\[\d+\])?:)*\s*", re.IGNORECASE
)
MESSAGE_ID = re.compile(r"<[^<>\s]+>")
UNWANTED_LABEL = re.compile(r"(?:^|,)(?:Spam|Trash|Drafts?)(?:,|$)")
MAX_HEADER_LENGTH = 2000  # the parser of headers takes quadratic time
MAX_FORWARDS = 10  # inside one another


@dataclass(frozen=True)
class Mail:
    ids: list[str]  # of the mails that it answers, the oldest first, and then its own
    subject: str
    messages: list[Message]  # what it forwards, and then its own words
    has_attachments: bool

    @property
    def sent_at(self) -> datetime:
        time = self.messages[-1].time
        return time if isinstance(time, datetime) else datetime.min.replace(tzinfo=UTC)


class ShortHeaders(policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> str:
        return super().header_fetch_parse(name, value[:MAX_HEADER_LENGTH].rstrip())


def is_mailbox(text: str) -> bool:
    return bool(re.match(MAILBOX_SEPARATOR, text))


def is_mail(text: str) -> bool:
    """Whether a text is a mail as programs save it. A memo has From and Date too, but no address."""
    block = HEADERS.match(text)
    wanted = r"^From:.*(?:\n[ \t].*)?@", r"^Date:.*\d:\d\d", r"^(?:Subject|Message-ID):"
    return bool(block and all(re.search(header, block[0], re.IGNORECASE | re.MULTILINE) for header in wanted))


def read_mail(data: bytes) -> Conversation:
    mail = _read(_as_ascii_superset(data))
    return _thread([mail], "") if mail else Conversation([])


def read_mailbox(data: bytes) -> list[Conversation]:
    before, *pieces = re.split(rb"(?m)^" + MAILBOX_SEPARATOR.encode(), _as_ascii_superset(data))
    if before.strip():
        raise Refusal("This is no mailbox: it does not open with a line such as 'From ann@example.com …'.")
    threads: dict[str, dict[str, Mail]] = defaultdict(dict)
    mails: list[Mail] = []
    warnings = []
    for number, piece in enumerate(pieces, 1):
        try:
            mails += filter(None, [_read(re.sub(rb"(?m)^>(>*From )", rb"\1", piece))])
        except Refusal as refusal:
            warnings.append(f"Mail {number} was not read. {refusal}")
    first_ids: dict[str, str] = {}  # the thread of each mail, by its id
    for mail in sorted(mails, key=lambda mail: mail.sent_at):
        first = next((first_ids[known] for known in mail.ids if known in first_ids), mail.ids[0])
        first_ids.update(dict.fromkeys(mail.ids, first))
        threads[first][mail.ids[-1]] = mail
    found = [
        _thread(list(thread.values()), _short_digest(first.encode())) for first, thread in threads.items()
    ]
    return [*found, Conversation([], warnings=warnings)]


def _as_ascii_superset(data: bytes) -> bytes:
    """Undo what an editor may have done: a byte-order mark, UTF-16, other line ends."""
    is_marked = data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
    return re.sub(rb"\r\n?", b"\n", decode(data).encode() if is_marked else data).lstrip()


def _thread(mails: list[Mail], key: str) -> Conversation:
    warnings = ["Attachments are not read."] if any(mail.has_attachments for mail in mails) else []
    messages = dict.fromkeys(message for mail in mails for message in mail.messages)
    subject = mails[0].subject
    return Conversation([list(messages)], key, subject, subject and f"# {escape(subject)}", warnings)


def _read(data: bytes) -> Mail | None:
    """None for spam, a draft, and a program's reply that its owner is away."""
    try:
        mail = message_from_bytes(data, policy=ShortHeaders())
        assert isinstance(mail, EmailMessage)
        is_automatic = _header(mail, "Auto-Submitted").startswith("auto-replied")
        if is_automatic or UNWANTED_LABEL.search(_header(mail, "X-Gmail-Labels")):
            return None
        ids = MESSAGE_ID.findall(f"{_header(mail, 'References')} {_header(mail, 'In-Reply-To')}")
        own_id = _header(mail, "Message-ID") or _short_digest(data.rstrip())
        has_attachments = any(part.is_attachment() and not part.is_multipart() for part in mail.walk())
        subject = PREFIXES.sub("", _header(mail, "Subject"))
        return Mail([*ids, own_id], subject, list(_messages(mail)), has_attachments)
    except TooLarge:
        raise
    except Exception as error:  # the parser fails on a damaged mail with errors of every kind
        raise Refusal(str(error) if isinstance(error, Refusal) else "The mail is damaged.") from error


def _messages(mail: EmailMessage) -> Iterator[Message]:
    if not mail["From"]:
        raise Refusal("This is no mail: it has no From header.")
    for part in mail.iter_attachments():
        if part.get_content_type() == "message/rfc822" and part.get_content()["From"]:
            yield from _messages(part.get_content())
    prefixes = PREFIXES.match(_header(mail, "Subject"))
    assert prefixes is not None
    is_reply = not prefixes["forward"] and bool(prefixes[0].strip() or mail["In-Reply-To"])
    sender, body = _name_in(_header(mail, "From")), _body(mail)
    time = getattr(mail["Date"], "datetime", None) or _time_in(_header(mail, "Date"), None)
    time = time.replace(tzinfo=time.tzinfo or UTC) if time else None
    messages: list[Message] = []
    while not is_reply and len(messages) < MAX_FORWARDS and (forward := unwrap_forward(body)):
        messages.append(Message(sender, own_words(forward["text_top"], sender), time or timedelta()))
        sender, body = _name_in(forward["from"]), forward["text"]
        time = _time_in(forward.get("date", ""), time)
    text = with_fenced_patches(own_words(without_quotation(body) if is_reply else body, sender))
    yield from reversed([*messages, Message(sender, text, time or timedelta())])


def _header(mail: EmailMessage, name: str) -> str:
    """A header in words. Bytes that it holds raw are read as any text is."""
    raw = next((value for key, value in mail.raw_items() if key.lower() == name.lower()), "")
    text = decode(raw[:MAX_HEADER_LENGTH].encode(errors="surrogateescape")) if raw else ""
    return " ".join(str(policy.default.header_factory("Comments", " ".join(text.split()))).split())


def _body(mail: EmailMessage) -> str:
    for kind in ("plain", "html"):
        part = mail.get_body((kind,))
        data = part.get_payload(decode=True) if part is not None else b""
        if part is None or not isinstance(data, bytes) or not data.strip():
            continue
        text = re.sub(r"\r\n?", "\n", decode(data, part.get_content_charset()))
        if kind == "html":
            from memory.formats import web_pages  # its parsers are slow to load

            markdown = web_pages.as_markdown(text)
            # As its plain twin would have it, in which quotations and signatures are looked for.
            return re.sub(r"(?m)(?<! ) +$|^ (?=\S)|\\(?=<[^<>\s]+@)", "", markdown)
        if str(part.get_param("format")).lower() == "flowed":  # a line that ends in a space goes on
            joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
            text = re.sub(r"(?m)^(?!>|-- $)(.*) \n(?=[^>\n])", rf"\1{joint}", text)
        return text
    return ""


def _name_in(sender: str) -> str:
    """The name in "Ann Lee <ann@example.com>", or else the address."""
    name = re.split(r"<|\[mailto:", sender)[0].strip(" \"'*")
    return plain_name(re.sub(r"['\"]? via .*", "", name) or parseaddr(sender)[1])


def _time_in(written: str, forwarded_at: datetime | None) -> datetime | None:
    """A time as a mail program wrote it out. If it is unclear, that of the mail which forwards it."""
    with suppress(ValueError, OverflowError):
        readings = {date_parser.parse(written, dayfirst=first, ignoretz=True) for first in (True, False)}
        if re.search(r"\d{4}", written) and (len(readings) == 1 or re.match(r"\d{4}-", written)):
            zone = forwarded_at.tzinfo if forwarded_at else UTC
            return date_parser.parse(written, ignoretz=True).replace(tzinfo=zone)
    return forwarded_at


def _short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
