"""A scripted model, for driving real agents with no network.

    mock_model.py PORT LOG CALLS COMMAND...

It serves on loopback while COMMAND runs. CALLS is a JSON list of [tool, input], which it asks for one after another.
The reply depends only on the request, and each result that the agent sends back goes to LOG as a line of JSON.
Every request goes to LOG.requests, on a line of its own. It also stands for Codex's login server.
The key that came with each goes to LOG.keys. With MOCK_CERTIFICATE and MOCK_CERTIFICATE_KEY set, it serves over TLS.
"""
import base64
import contextlib
import json
import os
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

FINAL_TEXT = "MOCK_DONE"
# It only turns a hang into a failure.
MOST_SECONDS = 150


class Script:
    """Decides what the model says next."""

    def __init__(self, calls, log, requests, keys):
        self.calls = calls
        self.log = log
        self.requests = requests
        self.keys = keys
        self.tokens_given = 0

    def next_call(self, offered, results):
        """Return (tool, input) to request, or None to end the turn."""
        if results:
            print(json.dumps({"call": len(results) - 1, "result": results[-1]}), file=self.log, flush=True)
        # A request for a title offers no tools.
        return self.calls[len(results)] if offered and len(results) < len(self.calls) else None


def anthropic(script, request):
    results = [
        block
        for message in request["messages"]
        if isinstance(message["content"], list)
        for block in message["content"]
        if block["type"] == "tool_result"
    ]
    call = script.next_call([t.get("name") for t in request.get("tools", [])], results)
    if call:
        block = {"type": "tool_use", "id": f"toolu_{len(results)}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": FINAL_TEXT}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(results)}", "type": "message", "role": "assistant",
               "model": request["model"], "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "usage": usage,
         "delta": {"stop_reason": "tool_use" if call else "end_turn"}},
        {"type": "message_stop"},
    ]


def openai_tool_names(holder):
    """Tools come at the top level, inside input items, or inside namespaces."""
    for tool in holder.get("tools") or []:
        yield tool.get("name")
        yield from openai_tool_names(tool)


def openai(script, request):
    results = [i for i in request["input"] if i.get("type", "").endswith("_call_output")]
    offered = [n for holder in (request, *request["input"]) for n in openai_tool_names(holder)]
    call = script.next_call(offered, results)
    if not call:
        item = {"type": "message", "role": "assistant",
                "content": [{"type": "output_text", "text": FINAL_TEXT}]}
    elif isinstance(call[1], str):  # a free-form tool, such as apply_patch
        item = {"type": "custom_tool_call", "call_id": f"call_{len(results)}",
                "name": call[0], "input": call[1]}
    else:
        item = {"type": "function_call", "call_id": f"call_{len(results)}",
                "name": call[0], "arguments": json.dumps(call[1])}
    response = {"id": f"resp_{len(results)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def gemini(script, request):
    parts = [p for content in request["contents"] for p in content["parts"]]
    results = [p["functionResponse"] for p in parts if "functionResponse" in p]
    offered = [f["name"] for t in request.get("tools", [])
               for f in t.get("functionDeclarations", [])]
    call = script.next_call(offered, results)
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": FINAL_TEXT}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]},
                             "finishReason": "STOP"}]}]


def chat(script, request):
    """Aider has no tools: the calls are texts, of which it takes files and commands out."""
    wants_subject = "commit message" in request["messages"][0]["content"]
    text = FINAL_TEXT if wants_subject else "\n".join(script.calls)
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    return {"id": "chat", "object": "chat.completion", "model": "mock", "choices": [choice]}


def tokens(script):
    script.tokens_given += 1
    claims = {"email": "tester@example.test", "exp": 4102444800,
              "https://api.openai.com/auth": {"chatgpt_account_id": "account", "chatgpt_plan_type": "plus"}}
    token = "e30." + base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=") + ".c2ln"
    return {"id_token": token, "access_token": token, "refresh_token": f"refresh-{script.tokens_given}"}


PROTOCOLS = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with contextlib.suppress(ConnectionError):  # clients drop idle connections
            super().handle()

    def do_POST(self):
        script = self.server.script
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        print(path, body.decode(errors="replace").replace("\n", " "), file=script.requests, flush=True)
        print(self.headers["X-Api-Key"] or self.headers["Authorization"], file=script.keys, flush=True)
        if path.endswith("/chat/completions"):
            return self.reply(200, "application/json", json.dumps(chat(script, json.loads(body))).encode())
        if path == "/oauth/token":
            return self.reply(200, "application/json", json.dumps(tokens(script)).encode())
        protocol = next((p for end, p in PROTOCOLS.items() if path.endswith(end)), None)
        if not protocol:
            return self.refuse()
        stream = ""
        for event in protocol(script, json.loads(body)):
            if "type" in event:
                stream += f"event: {event['type']}\n"
            stream += f"data: {json.dumps(event)}\n\n"
        self.reply(200, "text/event-stream", stream.encode())

    def refuse(self):
        self.reply(404, "application/json", b"")

    do_GET = do_HEAD = do_CONNECT = refuse

    def reply(self, status, content_type, body):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def main():
    port, log, calls, *command = sys.argv[1:]
    with (
        ThreadingHTTPServer(("127.0.0.1", int(port)), Handler) as server,
        open(log, "w") as results,
        open(f"{log}.requests", "w") as requests,
        open(f"{log}.keys", "w") as keys,
    ):
        if certificate := os.environ.get("MOCK_CERTIFICATE"):
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate, os.environ["MOCK_CERTIFICATE_KEY"])
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.script = Script(json.loads(calls), results, requests, keys)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return subprocess.run(command, timeout=MOST_SECONDS, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
