package com.invaract.verification.bridge;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The way into the Rust core: a request in, JSON out. */
@FunctionalInterface
public interface Core {
  /** Returns the core in the bundled library, which is loaded by the first call. */
  static Core bundled() {
    return request -> NativeCore.call(request);
  }

  byte[] dispatch(byte[] request);

  /** Returns the answer to {@code request}. A fault in the core is a refusal. */
  default Message call(JsonWriter request) {
    return call(request.toBytes());
  }

  default Message call(byte[] request) {
    return new Message(JsonReader.read(bare(request)));
  }

  /** The same, unread. */
  default byte[] bare(byte[] request) {
    byte[] answer = dispatch(request);
    String start = new String(answer, 0, Math.min(answer.length, 16), StandardCharsets.UTF_8);
    if (start.startsWith("{\"error\":")) {
      String cause = new Message(JsonReader.read(answer)).text("error");
      throw Refusals.of(List.of(Map.of("coreFailed", cause)));
    }
    return answer;
  }

  /** Returns the unread answer to the request of this name, which {@code attached} follows. */
  default byte[] bare(String name, Object body, byte[] attached) {
    byte[] head = new JsonWriter().value(Map.of(name, body)).toBytes();
    byte[] request = Arrays.copyOf(head, head.length + 1 + attached.length);
    System.arraycopy(attached, 0, request, head.length + 1, attached.length);
    return bare(request);
  }

  /** Returns the answer that has the request's name, or throws the core's refusal. */
  default Message ask(String name, Map<String, ?> body) {
    Message answer = call(new JsonWriter().value(Map.of(name, body)));
    if (answer.has("refuse")) {
      throw answer.object("refuse").toException();
    }
    return answer.object(name);
  }
}
