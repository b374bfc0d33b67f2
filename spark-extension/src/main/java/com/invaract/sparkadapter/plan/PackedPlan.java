package com.invaract.sparkadapter.plan;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * The bytes of a serialised plan, in the form that {@code wire/packed.rs} in the core sets out.
 * Each value is one word. A list is made by pushing its items, and then closing it.
 */
final class PackedPlan {
  private static final int TAG_BITS = 3;
  private static final int FLAG = 1;
  private static final int NODE = 2;
  private static final int TEXT = 3;
  private static final int LIST = 4;
  private static final int MAP = 5;
  private static final int IDENTITY = 6;

  static final int NULL = 0;

  /** A growing array of words. */
  static final class Words {
    private int[] words;
    private int size;

    Words(int room) {
      words = new int[room];
    }

    void add(int word) {
      withRoom(1)[size++] = word;
    }

    int removeLast() {
      return words[--size];
    }

    void set(int index, int word) {
      words[index] = word;
    }

    int size() {
      return size;
    }

    private int[] withRoom(int more) {
      if (more > words.length - size) {
        words = Arrays.copyOf(words, Math.max(Math.addExact(size, more), words.length * 2));
      }
      return words;
    }

    private void putInto(IntBuffer out) {
      out.put(words, 0, size);
    }
  }

  private final Words values = new Words(8192);
  private final Words ends = new Words(1024);
  private final Words open = new Words(128);
  private byte[] text = new byte[8192];
  private int textSize;

  PackedPlan() {
    // Every empty list and map is this one.
    values.add(0);
  }

  static int flag(boolean flag) {
    return value(FLAG, flag ? 1 : 0);
  }

  static int node(int index) {
    return value(NODE, index);
  }

  int text(String value) {
    byte[] utf8 = value.getBytes(StandardCharsets.UTF_8);
    reserve(utf8.length);
    System.arraycopy(utf8, 0, text, textSize, utf8.length);
    return endText(utf8.length);
  }

  int identity(long id) {
    boolean isSmall = id >>> (Integer.SIZE - TAG_BITS) == 0;
    return isSmall ? value(IDENTITY, (int) id) : text(Long.toString(id));
  }

  /** Starts a list or a map, and returns what closes it. */
  int open() {
    return open.size;
  }

  void push(int value) {
    open.add(value);
  }

  int closeList(int opened) {
    return close(LIST, opened);
  }

  /** Its keys and values have been pushed in turn. */
  int closeMap(int opened) {
    return close(MAP, opened);
  }

  long length() {
    return (long) Integer.BYTES * (values.size + ends.size) + textSize;
  }

  /** Returns {@code request}, a NUL, and the plan with these lists at its head. */
  byte[] after(byte[] request, Words classes, Words nodes, Words replies) {
    int[] head = {list(classes), list(nodes), list(replies), values.size, ends.size};
    long length = request.length + 1L + (long) Integer.BYTES * head.length + length();
    ByteBuffer out = ByteBuffer.allocate(Math.toIntExact(length)).order(ByteOrder.LITTLE_ENDIAN);
    IntBuffer words = out.put(request).put((byte) 0).asIntBuffer().put(head);
    values.putInto(words);
    ends.putInto(words);
    System.arraycopy(text, 0, out.array(), out.capacity() - textSize, textSize);
    return out.array();
  }

  private int list(Words items) {
    return copy(LIST, items, 0);
  }

  private int close(int tag, int opened) {
    int value = copy(tag, open, opened);
    open.size = opened;
    return value;
  }

  private int copy(int tag, Words items, int from) {
    int count = items.size - from;
    if (count == 0) {
      return value(tag, 0);
    }
    int start = values.size;
    int[] to = values.withRoom(count + 1);
    to[start] = count;
    System.arraycopy(items.words, from, to, start + 1, count);
    values.size += count + 1;
    return value(tag, start);
  }

  private int endText(int length) {
    textSize += length;
    ends.add(textSize);
    return value(TEXT, ends.size - 1);
  }

  private void reserve(int length) {
    if (length > text.length - textSize) {
      text = Arrays.copyOf(text, Math.max(Math.addExact(textSize, length), text.length * 2));
    }
  }

  private static int value(int tag, int number) {
    return number << TAG_BITS | tag;
  }
}
