package com.invaract.sparkadapter.observe;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The gate's one logger, and the redaction that a text gets before a user reads it. */
public final class Log {
  public static final Logger LOG = LoggerFactory.getLogger("com.invaract");

  private Log() {}

  /** Applies the session's {@code spark.sql.redaction.string.regex}. */
  public static String redacted(SparkSession session, String text) {
    return Utils.redact(session.sessionState().conf().stringRedactionPattern(), text);
  }
}
