package com.invaract.verification.notification;

import static java.util.stream.Collectors.toList;

import com.invaract.verification.Violation;
import com.invaract.verification.bridge.Message;
import java.util.List;
import java.util.Optional;

/** What came of one check. */
public final class ContractValidationEvent extends NotificationEvent {
  ContractValidationEvent(String json, Message fields) {
    super(json, fields);
  }

  /** Returns the contract as {@code id@version}, unless none applied. */
  public Optional<String> getContract() {
    return optionalText("contract");
  }

  /** Returns {@code PASSED} or {@code FAILED}. */
  public String getStatus() {
    return fields.text("status");
  }

  /** Returns whether a failure stops the job. */
  public boolean isEnforced() {
    return fields.flag("enforced");
  }

  public List<Violation> getViolations() {
    return fields.objects("violations").stream()
        .map(it -> new Violation(it.fields()))
        .collect(toList());
  }

  public List<Waived> getWaived() {
    return fields.objects("waived").stream().map(Waived::new).collect(toList());
  }

  /** Returns the clauses of the contract that were not checked, each with the reason. */
  public List<String> getUnchecked() {
    return fields.texts("unchecked");
  }

  /** Returns one notice for each dataset with columns that the contract does not name. */
  public List<Notice> getNotices() {
    if (!fields.has("notices")) {
      return List.of();
    }
    return fields.objects("notices").stream().map(Notice::new).collect(toList());
  }

  public List<Quality> getDataQuality() {
    return fields.objects("dataQuality").stream().map(Quality::new).collect(toList());
  }

  /** Returns the destination of the first write, or of the statement. */
  public Optional<String> getLocation() {
    return optionalText("location");
  }

  /** Returns the key that this check shares with its write events. */
  public String getWriteKey() {
    return fields.text("writeKey");
  }

  /** A violation that a waiver lifted. */
  public static final class Waived {
    private final Message fields;

    private Waived(Message fields) {
      this.fields = fields;
    }

    public Violation getViolation() {
      return new Violation(fields.fields());
    }

    public String getReason() {
      return fields.text("reason");
    }

    /** Returns the last day on which the waiver holds. */
    public String getExpires() {
      return fields.text("expires");
    }
  }

  /** The columns of one dataset that the contract does not name, and does not forbid. */
  public static final class Notice {
    private final Message fields;

    private Notice(Message fields) {
      this.fields = fields;
    }

    /** Returns UNDECLARED_INPUT_COLUMN or UNDECLARED_OUTPUT_COLUMN. */
    public String getType() {
      return fields.text("type");
    }

    public String getMessage() {
      return fields.text("message");
    }

    /** Returns the name of the input or output. */
    public String getDataset() {
      return fields.text("dataset");
    }

    public List<String> getColumns() {
      return fields.texts("columns");
    }
  }

  /** What the plan says of one constraint. */
  public static final class Quality {
    private final Message fields;

    private Quality(Message fields) {
      this.fields = fields;
    }

    public String getField() {
      return fields.text("field");
    }

    public String getConstraint() {
      return fields.text("constraint");
    }

    /** Returns Guaranteed, Violated, NotGuaranteed or NotStaticallyVerifiable. */
    public String getVerdict() {
      return fields.text("verdict");
    }
  }
}
