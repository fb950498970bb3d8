"""Small exports of our own writing, in the shapes that each program gives them."""

import json
import zipfile
from datetime import datetime
from io import BytesIO


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def seconds(time):
    return datetime.fromisoformat(time).timestamp()


def post(time, user, text, thread=None, **fields):
    fields |= {"thread_ts": f"{seconds(thread):.6f}"} if thread else {}
    return {
        "type": "message",
        "user": user,
        "text": text,
        "ts": f"{seconds(time):.6f}",
        "team": "T1",
    } | fields


ASKED = "2024-09-20T08:10Z"
SLACK = {
    "users.json": [
        {"id": "U1", "name": "omar", "profile": {"real_name": "Omar Haddad"}, "tz": "Europe/London"},
        {"id": "U2", "name": "lena", "real_name": "Lena Fischer (she/her)", "tz": "Pacific/Auckland"},
        {"id": "U3", "name": "ci", "real_name": "Builds", "is_bot": True},
    ],
    "channels.json": [{"id": "C1", "name": "ops"}, {"id": "C2", "name": "billing"}],
    "dms.json": [{"id": "D9", "members": ["U1", "U2"]}],
    "ops/2024-09-20.json": [
        post("2024-09-20T08:00Z", "U2", "<@U2> has joined the channel", subtype="channel_join"),
        post(ASKED, "U1", "Which port does the staging proxy use?", ASKED, reply_count=1),
        post("2024-09-20T08:20Z", "U3", "Build 4411 passed", bot_id="B1"),
        post("2024-09-20T13:00Z", "U2", "Yesterday I moved the R&amp;D backups to *Frankfurt* :tada:"),
        post(
            "2024-09-20T14:00Z",
            "U1",
            "<!here> <@U2> owns <#C2> now. The runbook is in <https://wiki.example.com/run_book|the wiki>.",
            client_msg_id="5f1c",
        ),
    ],
    "ops/2024-09-23.json": [post("2024-09-23T01:00Z", "U2", "It uses port `8443`.", ASKED)],
    "D9/2024-09-24.json": [post("2024-09-24T09:00Z", "U1", "I am on leave in October.")],
}
SLACK_FILES = {name: json.dumps(value, indent=4) for name, value in SLACK.items()}

IPHONE = """\
[03/09/2024, 09:00:01] Allotment: \u200eMessages and calls are end-to-end encrypted.
[03/09/2024, 09:02:11] Zoë Marsh: Yesterday I planted the garlic.
The shed key is under the blue pot.
\u200e[03/09/2024, 09:03:40] Dave the plumber: \u200eimage omitted
[14/09/2024, 18:30:00] Dave the plumber: I fixed the water tap today. \u200e<This message was edited>
[14/09/2024, 18:31:00] Zoë Marsh: \u200eThis message was deleted.
"""
ANDROID = """\
9/3/24, 9:00\u202fAM - Messages and calls are end-to-end encrypted. Tap to learn more.
9/3/24, 9:01\u202fAM - Zoë Marsh changed the subject to "Plot 7: autumn"
9/3/24, 9:02\u202fAM - Zoë Marsh: Yesterday I planted the garlic.
The shed key is under the blue pot.
9/3/24, 9:03\u202fAM - Dave the plumber: <Media omitted>
9/14/24, 6:30\u202fPM - Dave the plumber: I fixed the water tap today. <This message was edited>
9/14/24, 6:31\u202fPM - Zoë Marsh: This message was deleted
"""


def node(parent, role, time, *parts, kind="text", **fields):
    content = {"content_type": kind, "parts": list(parts)}
    message = {"author": {"role": role}, "create_time": time and seconds(time), "content": content}
    return {"parent": parent, "message": message | {"recipient": "all", "metadata": {}} | fields}


CHATGPT = json.dumps(
    [
        {
            "title": "Trip to Porto",
            "create_time": seconds("2025-02-04T11:59Z"),
            "conversation_id": "c-1",
            "current_node": "f",
            "mapping": {
                "root": {"message": None, "parent": None},
                "a": node("root", "system", None, "You are ChatGPT, a large language model."),
                "c": node("a", "user", "2025-02-04T12:01Z", "Yesterday I booked a flight to Porto."),
                "d": node("c", "assistant", None, "search('Porto hotels')", recipient="web"),
                "e": node("d", "tool", None, "Ten hotels were found."),
                "f": node("e", "assistant", None, "I saved three hotels for you.\ue200cite\ue202turn0\ue201"),
                "b": node("a", "user", "2025-02-04T12:00Z", "Yesterday I booked a flight to Lisbon."),
            },
        },
        {
            "title": "Bread",
            "create_time": seconds("2025-03-01T08:00Z"),
            "id": "c-2",
            "current_node": "a",
            "mapping": {
                "a": node(
                    None,
                    "user",
                    "2025-03-01T08:00Z",
                    {"content_type": "image_asset_pointer", "asset_pointer": "file-service://f1"},
                    "I am allergic to sesame.",
                    kind="multimodal_text",
                )
            },
        },
    ]
)


def claude_message(key, parent, sender, minute, *blocks):
    time = f"2025-05-06T10:{minute:02}:00.123456Z"
    return {
        "uuid": key,
        "parent_message_uuid": parent,
        "sender": sender,
        "created_at": time,
        "content": blocks,
    }


def words(text):
    return {"type": "text", "text": text}


ROOT = "00000000-0000-4000-8000-000000000000"
CLAUDE = json.dumps(
    [
        {
            "uuid": "k-1",
            "name": "Cello practice",
            "chat_messages": [
                claude_message("a", ROOT, "human", 0, words("I play the viola.")),
                claude_message("b", ROOT, "human", 1, words("I play the cello.")),
                claude_message(
                    "c",
                    "b",
                    "assistant",
                    2,
                    {"type": "thinking", "thinking": "They may want scales."},
                    {"type": "tool_use", "name": "artifacts", "input": {"id": "plan"}},
                    words("I wrote a practice plan."),
                ),
            ],
        },
        {"uuid": "k-2", "name": "", "chat_messages": []},
    ]
)


def logged(role, content, **fields):
    return {
        "type": role,
        "message": {"role": role, "content": content},
        "timestamp": "2025-06-02T09:00:00.000Z",
    } | fields


SESSION = "\n".join(
    map(
        json.dumps,
        [
            {"type": "summary", "summary": "Pin Node", "leafUuid": "x"},
            logged("user", "Caveat: these came from local commands.", isMeta=True),
            logged("user", "<system-reminder>No tasks.</system-reminder>We deploy from the main branch."),
            logged("assistant", [{"type": "tool_use", "name": "Bash", "input": {"command": "ls"}}]),
            logged("user", [{"type": "tool_result", "content": "package.json"}]),
            logged("assistant", [words("I pinned Node to version 22.")]),
        ],
    )
)

FIRST_MAIL = """\
From: "Nair, Priya" <priya@example.com>
To: Tomás Ruiz <tomas@example.com>
Subject: =?utf-8?q?Caf=C3=A9_lease?=
Date: Mon, 16 Sep 2024 00:20:00 +0530
Message-ID: <1@example.com>
Content-Type: text/plain; charset=utf-8
Content-Transfer-Encoding: quoted-printable

Hi Tom=C3=A1s,

I signed the lease yesterday. The rent is 2,400 euros a month, and the landlo=
rd pays for heating.

Best regards,
Priya
Head of Operations | Example Ltd

This message is confidential. If it is not for you, delete it.
"""
REPLY = """\
From: =?utf-8?q?Tom=C3=A1s_Ruiz?= <tomas@example.com>
Subject: Re: =?utf-8?q?Caf=C3=A9_lease?=
Date: Tue, 17 Sep 2024 10:00:00 +0200
Message-ID: <2@example.com>
In-Reply-To: <1@example.com>
Content-Type: text/plain; charset=utf-8

I ordered the espresso machine from Brühl.

Sent from my iPhone

On Mon, 16 Sep 2024 at 00:20, Priya Nair <priya@example.com>
wrote:

> I signed the lease yesterday. The rent is 2,400 euros a month.
"""
OUTLOOK_REPLY = """\
From: Priya Nair <priya@example.com>
Subject: RE: Café lease
Date: Wed, 18 Sep 2024 10:00:00 +0530
Message-ID: <3@example.com>
References: <1@example.com> <2@example.com>
Content-Type: text/html; charset=utf-8

<html><body><p>The opening is on 4 November 2024.</p><p>Priya</p>
<div><p><b>From:</b> Tomás Ruiz &lt;tomas@example.com&gt;<br>
<b>Sent:</b> Tuesday, September 17, 2024 10:00 AM<br>
<b>To:</b> Priya Nair<br><b>Subject:</b> Re: Café lease</p></div>
<p>I ordered the espresso machine.</p></body></html>
"""
FORWARD = """\
From: Priya Nair <priya@example.com>
Subject: Fwd: Fire inspection
Date: Fri, 20 Sep 2024 10:00:00 +0530
Message-ID: <4@example.com>

I will meet the inspector.

---------- Forwarded message ---------
From: Hugo Brandt <hugo@example.org>
Date: Thu, Sep 12, 2024 at 4:05 PM
Subject: Fire inspection
To: <priya@example.com>


I tested the alarms yesterday.

-- \

Hugo Brandt, Fire Office
"""
MAILBOX = "".join(
    f"From 17@xxx Mon Sep 16 00:20:00 +0000 2024\n{mail}\n"
    for mail in (REPLY, FORWARD, FIRST_MAIL, OUTLOOK_REPLY)
)

TEAMS = """\
WEBVTT

NOTE made by the meeting's recorder

0f3a/12-0
00:00:03.120 --> 00:00:06.000
<v Okafor, Chidi>I moved the launch</v>

0f3a/12-1
00:00:06.000 --> 00:00:08.000 align:start
<v Okafor, Chidi>to the Köln office.</v>

01:05.000 --> 01:09.000
<v Mei Tanaka>I own the Q&amp;A
session.</v>
"""
SUBRIP = """\
1
00:00:03,120 --> 00:00:06,000
Chidi Okafor: I moved the launch

2
00:00:06,000 --> 00:00:08,000
<i>to the Köln office.</i>

3
00:00:09,000 --> 00:00:12,000
[applause]

4
00:01:05,000 --> 00:01:09,000
Mei Tanaka: I own the Q&A
session.
"""
