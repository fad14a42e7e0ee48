"""A scripted stand-in for a model API, good enough to make real agent CLIs do real work.

A script is a list of steps, each one model turn:

    {"write": {"path": "a.txt", "content": "hi\\n"}}    call the CLI's file-writing tool
    {"read": {"path": "a.txt"}}                        call its file-reading tool
    {"shell": "ls"}                                    call its shell tool
    {"tool": {"name": "Grep", "input": {...}}}         call this tool, offered or not
    {"say": "text"}                                    answer, which ends the CLI's run
    {"status": 429, "body": {...}}                     fail, every time; the body is optional
    {"raw": ["data: ...\\n\\n", ...]}                    stream exactly these pieces

A tool step may add "say", and any step may add:

    "think": TEXT      reason first
    "unless": TEXT     leave the step out where a prompt holds TEXT, as a subagent's may
    "first_fail": [N]  answer with these statuses, once each, before the step itself
    "delay": S         wait before the answer
    "pause": S         wait between a stream's events
    "stall_after": N   send N events and half of the next, or no answer at all if it is not a
                       stream; go on at release(), and note it if the caller hangs up first
    "break_after": N   hang up after N events
    "headers": {...}   add to the answer, such as Retry-After
    "model": NAME      answer as this model, not as the one that was asked
    "usage": {...}     report these: input, cache_read, cache_write, cache_write_hour, output and
                       searches, each in the dialect's own words

The step's index is the number of tool results since the last user prompt, so the server keeps
no state but what "first_fail" has left, and runs can overlap.
Past the last step it says "Done.". If the CLI offers no fitting
tool, the call is made under a stock name: the CLI reports an error and the script goes on.
A request that offers none of the known tools (a title, a plain chat) gets the first step that
calls no tool. An answer reports 100 input and 20 output tokens; a chat stream does so only when
it is asked to. With caching on, it also reports a cache read of its conversation's earlier input.

The end of the path picks the dialect: /messages (Anthropic), /chat/completions and /responses
(OpenAI), :generateContent and :streamGenerateContent (Gemini). GET .../models lists the models.
"""

from .dialects import TOKENS_IN, TOKENS_OUT
from .server import MockModel, Request

__all__ = ["TOKENS_IN", "TOKENS_OUT", "MockModel", "Request"]
