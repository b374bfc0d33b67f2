package com.invaract.verification.notification;

import com.invaract.verification.bridge.Message;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Something that a job did. Its subclasses have the fields of each type of event. */
public class NotificationEvent {
  final Message fields;
  private final String json;

  NotificationEvent(String json, Message fields) {
    this.json = json;
    this.fields = fields;
  }

  /** Reads what {@link #toJson} gave, such as a line of a file sink or of a dead-letter file. */
  public static NotificationEvent fromJson(String json) {
    Message fields = Message.parse(json);
    switch (fields.text("eventType")) {
      case "CONTRACT_VALIDATION":
        return new ContractValidationEvent(json, fields);
      case "WRITE":
        return new WriteEvent(json, fields);
      case "JOB_SUMMARY":
        return new JobSummaryEvent(json, fields);
      default:
        return new NotificationEvent(json, fields);
    }
  }

  /** Returns {@code CONTRACT_VALIDATION}, {@code WRITE} or {@code JOB_SUMMARY}. */
  public String getEventType() {
    return fields.text("eventType");
  }

  public int getSchemaVersion() {
    return (int) fields.number("schemaVersion");
  }

  /** Returns an id that is the same on every attempt to deliver the event. */
  public String getEventId() {
    return fields.text("eventId");
  }

  /** Returns milliseconds since the epoch. */
  public long getTimestamp() {
    return fields.number("timestamp");
  }

  /** Returns the contract's extensions, as strings, numbers, booleans, nulls, lists and maps. */
  public Map<String, Object> getMetadata() {
    Map<String, Object> metadata = new LinkedHashMap<>();
    fields.object("metadata").fields().forEach((key, value) -> metadata.put((String) key, value));
    return Collections.unmodifiableMap(metadata);
  }

  public Job getJob() {
    return new Job(fields.object("job"));
  }

  /** Returns the event as one line of JSON. */
  public String toJson() {
    return json;
  }

  @Override
  public String toString() {
    return json;
  }

  Optional<String> optionalText(String name) {
    return Optional.ofNullable(fields.text(name));
  }

  OptionalLong optionalNumber(String name) {
    return fields.has(name) ? OptionalLong.of(fields.number(name)) : OptionalLong.empty();
  }

  /** One run of a Spark application or a Beam pipeline. */
  public static final class Job {
    private final Message fields;

    private Job(Message fields) {
      this.fields = fields;
    }

    /** Returns {@code spark} or {@code beam-java}. */
    public String getEngine() {
      return fields.text("engine");
    }

    public Optional<String> getEngineVersion() {
      return Optional.ofNullable(fields.text("engineVersion"));
    }

    /** Returns the {@code jobId} setting. */
    public Optional<String> getJobId() {
      return Optional.ofNullable(fields.text("jobId"));
    }

    /** Returns Spark's application id, or else a random one. */
    public String getRunId() {
      return fields.text("runId");
    }

    public Optional<String> getName() {
      return Optional.ofNullable(fields.text("name"));
    }

    public Optional<String> getUser() {
      return Optional.ofNullable(fields.text("user"));
    }

    public long getStartTimeMs() {
      return fields.number("startTimeMs");
    }

    /** Returns the {@code jobAttributes} setting. */
    public Map<String, String> getAttributes() {
      return fields.textsByName("attributes");
    }
  }
}
