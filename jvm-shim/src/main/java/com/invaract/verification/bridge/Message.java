package com.invaract.verification.bridge;

import com.invaract.verification.ContractViolationException;
import com.invaract.verification.VerificationResult;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A JSON object from the core. */
public final class Message {
  private final Map<?, ?> fields;

  Message(Object fields) {
    this.fields = (Map<?, ?>) fields;
  }

  /** Reads an event, or another object that the core has sent as text. */
  public static Message parse(String json) {
    return new Message(JsonReader.read(json));
  }

  public boolean has(String name) {
    return fields.get(name) != null;
  }

  public String text(String name) {
    return (String) fields.get(name);
  }

  public long number(String name) {
    return (Long) fields.get(name);
  }

  public boolean flag(String name) {
    return (Boolean) fields.get(name);
  }

  public Message object(String name) {
    return new Message(fields.get(name));
  }

  public List<String> texts(String name) {
    List<String> texts = new ArrayList<>();
    for (Object text : (List<?>) fields.get(name)) {
      texts.add((String) text);
    }
    return texts;
  }

  public List<Long> numbers(String name) {
    return ((List<?>) fields.get(name)).stream().map(Long.class::cast).collect(Collectors.toList());
  }

  /** Returns an object whose values are all text. */
  public Map<String, String> textsByName(String name) {
    Map<String, String> texts = new LinkedHashMap<>();
    object(name).fields.forEach((key, value) -> texts.put((String) key, (String) value));
    return Collections.unmodifiableMap(texts);
  }

  public List<Message> objects(String name) {
    return ((List<?>) fields.get(name)).stream().map(Message::new).collect(Collectors.toList());
  }

  /** Returns the object as it came, to be sent back. */
  public Map<?, ?> fields() {
    return fields;
  }

  /** Returns the exception for this refusal. */
  public ContractViolationException toException() {
    return toException(text("message"));
  }

  /** The same, with {@code text} as its message. */
  public ContractViolationException toException(String text) {
    return new ContractViolationException(text, new VerificationResult(object("result").fields));
  }
}
