"""A run's place in its file, and the shape that its messages must have."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, field_validator

from proving_ground_schema import InputError
from proving_ground_schema.files import Document

T = TypeVar("T")
Keys = tuple[str | int, ...]

# Other formats put calls inside a message's content, where they would pass for text.
_CALL_PARTS = ("tool_use", "tool_result", "tool-call", "tool-result", "function_call")


class _Function(BaseModel):
    name: str
    arguments: str | dict[str, Any] | None = None


class _ToolCall(BaseModel):
    function: _Function


class ChatMessage(BaseModel):
    """What scoring relies on in an OpenAI-style message. Other keys are kept, unread."""

    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Any = None
    tool_calls: list[_ToolCall] | None = None

    @field_validator("content")
    @classmethod
    def _hides_no_call(cls, content: Any) -> Any:
        for part in content if isinstance(content, list) else ():
            if isinstance(part, dict) and part.get("type") in _CALL_PARTS:
                raise ValueError(
                    f'a "{part["type"]}" part cannot be read; give calls in OpenAI\'s form, '
                    'as "tool_calls" and messages with the role "tool"'
                )
        return content


@dataclass(frozen=True, slots=True)
class RecordIn:
    """One run's data, which is a whole document or an item of a document's list."""

    document: Document
    keys: Keys
    data: Any

    @property
    def place(self) -> str:
        """Where it is: its index in a list, or else its line."""
        return f"[{self.keys[0]}]" if self.keys else f"line {self.document.line_of([])}"

    def error(self, keys: Keys, message: str) -> InputError:
        """Build an error about the value that ``keys`` lead to in this run."""
        return self.document.error((*self.keys, *keys), message)

    def validate(self, model: type[T]) -> T:
        """Give the run as a ``model``. An error names its place in the whole file."""
        part = Document(
            self.data,
            self.document.file,
            line_of=lambda keys: self.document.line_of([*self.keys, *keys]),
        )
        try:
            return part.validate(model)
        except InputError as error:
            if self.keys:
                error.key = f"[{self.keys[0]}]" + (f".{error.key}" if error.key else "")
            raise


def records_in(document: Document) -> Iterator[RecordIn]:
    """Give the runs of a document that is one run or a list of them."""
    if not isinstance(document.data, list):
        yield RecordIn(document, (), document.data)
        return
    if not document.data:
        raise document.error((), "the file holds no runs")
    for index, data in enumerate(document.data):
        yield RecordIn(document, (index,), data)
