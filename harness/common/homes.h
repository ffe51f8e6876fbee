/* Keeps home folders and the user's name out of text that may be passed around. */
#pragma once

/* A copy in whose paths a home folder has become ~, and the user's name elsewhere $USER. A home is $HOME, or what looks
 * like one on any machine. Text that is no path stays as it is, and a second pass changes nothing. */
__attribute__((returns_nonnull)) char *without_homes(const char *text);
