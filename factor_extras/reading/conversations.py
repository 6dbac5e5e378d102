"""Who says what in a conversation, whether it is a list of messages or a transcript in one string."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from factor_extras.reading.measures import clean
from factor_extras.reading.nested import is_list
from factor_extras.reading.spellings import folded
from factor_extras.wording import Problem

SPEAKER_KEYS, CONTENT_KEYS = ("role", "from", "speaker"), ("content", "value", "text", "parts")
CALL_KEYS = "tool_calls", "function_call"  # a message with one of these needs no content
WRAPPER_KEYS = "messages", "conversations", "conversation"
ASSISTANT, USER, OTHER = "assistant", "user", "other"
SPEAKERS = {
    **dict.fromkeys(["assistant", "gpt", "chatgpt", "bot", "chatbot", "model", "ai", "助手"], ASSISTANT),
    **dict.fromkeys(["user", "human", "prompter", "用户", "人类"], USER),
    **dict.fromkeys(["system", "developer", "tool", "function", "function_call", "observation"], OTHER),
    **dict.fromkeys(["tool_call", "tool_response", "function_response", "ipython", "系统"], OTHER),
}
TEXT_PARTS = None, "text", "output_text", "input_text"  # by their `type`
OTHER_PARTS = re.compile("image|audio|video|file|document|tool|function|thinking|reasoning")

# The ways of marking a speaker in a transcript. A transcript keeps to one of them.
MARKERS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"<\|(?:im_start|start_header_id)\|>(\w+)(?:<\|end_header_id\|>)?",
        r"<start_of_turn>(\w+)",
        r"<\|(system|user|assistant|tool|observation)\|>",
        r"\[(/?INST)\]",
        r"^### (System|Instruction|Human|User|Assistant|Response):",
        r"\b(SYSTEM|USER|HUMAN|ASSISTANT):",
        r"\n\n(System|Human|Assistant|Tool):",
        r"^(System|Human|Assistant|Tool):",
        r"^(System|User|Assistant|Tool):",
        r"\b(Human|User|Assistant):",
        r"(系统|用户|人类|助手)[:：]",
    )
]
MARKED = SPEAKERS | {"inst": USER, "instruction": USER, "/inst": ASSISTANT, "response": ASSISTANT}
SPECIAL_TOKEN = re.compile(r"<\|(?:im_end|eot_id|end|endoftext|begin_of_text)\|>|<end_of_turn>|</?s>|<bos>")


class Message(NamedTuple):
    speaker: str  # ASSISTANT, USER or OTHER
    text: str


def is_conversation(value: Mapping[Any, Any]) -> bool:
    """Whether an object is one message, or wraps a list of them."""
    has_speaker = any(key in value for key in SPEAKER_KEYS)
    has_content = any(key in value for key in CONTENT_KEYS + CALL_KEYS)
    return (has_speaker and has_content) or any(is_list(value.get(key)) for key in WRAPPER_KEYS)


def messages_in(value: Any, assistants: Collection[str]) -> list[Message]:
    """`assistants` has the speakers that --columns assistant= names, if it names any."""
    if isinstance(value, Mapping):
        value = next((value[key] for key in WRAPPER_KEYS if is_list(value.get(key))), [value])
    return [as_message(message, assistants) for message in value]


def as_message(message: Any, assistants: Collection[str]) -> Message:
    names = [message.get(key) for key in SPEAKER_KEYS] if isinstance(message, Mapping) else []
    name = next((folded(name) for name in names if isinstance(name, str)), "")
    if not name or not is_conversation(message):
        raise Problem(
            'has a message without a speaker or a content. Write {"role": "assistant", "content": "..."}.',
            '里有一条消息缺少说话人或内容。请写成 {"role": "assistant", "content": "..."}。',
        )
    if name not in SPEAKERS and not assistants:
        name = name[:40]
        raise Problem(
            f"has the unknown speaker '{name}'. If that is whose words are judged, use --columns"
            f' "assistant={name}"; if not, name the speaker who is, as in --columns "assistant=assistant".',
            f'里有不认识的说话人“{name}”。如果被评价的正是它说的话，请写 --columns "assistant={name}"；'
            '否则请写出被评价的说话人，如 --columns "assistant=assistant"。',
        )
    speaker = SPEAKERS.get(name, OTHER)
    if assistants:
        speaker = ASSISTANT if name in assistants else OTHER if speaker == OTHER else USER
    content = next((message[key] for key in CONTENT_KEYS if message.get(key) is not None), "")
    if speaker == ASSISTANT:
        content = "\n".join(filter(None, map(text_of_part, content if is_list(content) else [content])))
    return Message(speaker, clean(str(content)))


def text_of_part(part: Any) -> str:
    """A message's content is a text, or a list of parts. Pictures, tool calls and reasoning are not words."""
    if isinstance(part, (str, int, float)):
        return str(part)
    kind = part.get("type") if isinstance(part, Mapping) else "list"
    if kind in TEXT_PARTS and "text" in part:
        return str(part["text"] or "")
    if part is None or OTHER_PARTS.search(str(kind or list(part)).lower()):
        return ""
    kind = str(kind or list(part))[:40]
    raise Problem(
        f"has a part of the unknown type {kind}. If it holds words, write it as"
        ' {"type": "text", "text": "..."}; if not, remove it.',
        f"里有一段内容的类型 {kind} 无法识别。如果它是文字，请写成"
        ' {"type": "text", "text": "..."}；否则请删掉它。',
    )


def marker_of(text: str) -> re.Pattern[str] | None:
    """How the text marks its speakers, if it has a user who speaks and then an assistant."""
    for marker in MARKERS if len(text) > 5 else ():
        speakers = (MARKED.get(found[1].lower()) for found in marker.finditer("\n\n" + text))
        if USER in speakers and ASSISTANT in speakers:  # the second search goes on from the first
            return marker
    return None


def starts_as_transcript(text: str) -> bool:
    start = SPECIAL_TOKEN.sub("", text[:100]).lstrip()
    return any(marker.match(start) for marker in MARKERS) and bool(marker_of(text))


def transcript_messages(text: str, marker: re.Pattern[str]) -> list[Message]:
    preamble, *pieces = marker.split("\n\n" + SPECIAL_TOKEN.sub("", text))
    speakers = [OTHER, *(MARKED.get(name.lower(), OTHER) for name in pieces[::2])]
    return [Message(speaker, words.strip()) for speaker, words in zip(speakers, [preamble, *pieces[1::2]])]
