package com.invaract.sparkadapter.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.List;

/** Turns a request with a packed table into the JSON that recordings keep. */
public final class ReadableRequests {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final int HEAD = 5;

  private final byte[] request;
  private final IntBuffer words;
  private final int ends;
  private final int text;

  private ReadableRequests(byte[] request, int start) {
    this.request = request;
    ByteBuffer table = ByteBuffer.wrap(request, start, request.length - start);
    words = table.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
    ends = HEAD + words.get(3);
    text = start + Integer.BYTES * (ends + words.get(4));
  }

  public static JsonNode readable(byte[] request) {
    int end = 0;
    while (end < request.length && request[end] != 0) {
      end++;
    }
    try {
      JsonNode json = new ObjectMapper().readTree(request, 0, end);
      if (end < request.length) {
        ((ObjectNode) json.get("check"))
            .set("plan", new ReadableRequests(request, end + 1).table());
      }
      return json;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ObjectNode table() {
    ObjectNode table = NODES.objectNode();
    ArrayNode classes = table.putArray("classes");
    for (JsonNode header : value(words.get(0))) {
      List<String> parts = List.of(header.asText().split(";", -1));
      ObjectNode entry = classes.addObject().put("name", parts.get(0)).put("kind", parts.get(1));
      parts.subList(2, parts.size()).forEach(entry.putArray("fields")::add);
    }
    table.set("nodes", value(words.get(1)));
    table.set("replies", value(words.get(2)));
    return table;
  }

  private JsonNode value(int cell) {
    int number = cell >>> 3;
    return switch (cell & 7) {
      case 0 -> NODES.nullNode();
      case 1 -> NODES.booleanNode(number == 1);
      case 2 -> NODES.numberNode(number);
      case 3 -> {
        int from = number == 0 ? 0 : words.get(ends + number - 1);
        int length = words.get(ends + number) - from;
        yield NODES.textNode(new String(request, text + from, length, UTF_8));
      }
      case 4 -> items(number);
      case 5 -> {
        ObjectNode map = NODES.objectNode();
        for (var items = items(number).iterator(); items.hasNext(); ) {
          map.set(items.next().asText(), items.next());
        }
        yield map;
      }
      default -> NODES.textNode(String.valueOf(number));
    };
  }

  private ArrayNode items(int start) {
    ArrayNode items = NODES.arrayNode();
    for (int i = 1; i <= words.get(HEAD + start); i++) {
      items.add(value(words.get(HEAD + start + i)));
    }
    return items;
  }
}
