#include "base/os/attributes.h"

#include "base/memory.h"
#include "base/text.h"

#define CAPABILITIES "security.capability"

static void attribute_free(struct attribute *attribute) {
    free(attribute->name);
    buffer_free(&attribute->value);
}

void attributes_free(struct attributes *attributes) {
    for (size_t i = 0; i < attributes->count; i++)
        attribute_free(&attributes->named[i]);
    free(attributes->named);
    *attributes = (struct attributes){0};
}

void attributes_add(struct attributes *attributes, const char *name, const void *value,
                    size_t size) {
    attributes->named = memory_make_room(attributes->named, attributes->count,
                                         &attributes->capacity, sizeof *attributes->named);
    struct attribute *added = &attributes->named[attributes->count++];
    *added = (struct attribute){.name = text_copy(name)};
    buffer_add(&added->value, value, size);
}

void attributes_copy(const struct attributes *attributes, struct attributes *out) {
    *out = *attributes;
    out->named = NULL;
    out->count = out->capacity = 0;
    for (size_t i = 0; i < attributes->count; i++) {
        const struct attribute *each = &attributes->named[i];
        attributes_add(out, each->name, buffer_text(&each->value), each->value.size);
    }
}

const struct attribute *attributes_find(const struct attributes *attributes, const char *name) {
    for (size_t i = 0; i < attributes->count; i++)
        if (text_equal(attributes->named[i].name, name))
            return &attributes->named[i];
    return NULL;
}

bool attributes_hold(const struct attributes *attributes, const struct attribute *attribute) {
    const struct attribute *held = attributes_find(attributes, attribute->name);
    const struct buffer *value = &attribute->value;
    return held && held->value.size == value->size &&
           memcmp(buffer_text(&held->value), buffer_text(value), value->size) == 0;
}

/* Setgid counts only where the group may run the file. */
static uint32_t privileged_bits(uint32_t mode) {
    return mode & (mode & 0010 ? 06000U : 04000U);
}

bool attributes_are_privileged(const struct attributes *attributes) {
    return privileged_bits(attributes->mode) != 0 || attributes_find(attributes, CAPABILITIES);
}

void attributes_drop_privileges(struct attributes *attributes) {
    attributes->mode &= ~privileged_bits(attributes->mode);
    struct attribute *granted = (struct attribute *)attributes_find(attributes, CAPABILITIES);
    if (granted) {
        attribute_free(granted);
        *granted = attributes->named[--attributes->count];
    }
}
