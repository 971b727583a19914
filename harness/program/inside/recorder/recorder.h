/* heaptick-recorder.so: preloaded into a recorded program, and into whatever starts it. */
#pragma once

/* Starts to record, if heaptick asks for that. It does not allocate. */
void ht_recorder_open(void);

/* Does what has to wait until the loader has finished with the program's libraries. */
void ht_recorder_install(const void *real_malloc);

/* For a program whose calls go to another malloc than the recorder's. If it is the command itself,
 * it is stopped here, before it has done anything. */
void ht_recorder_refuse(const void *its_malloc);

/* The malloc behind the recorder's. The first call starts the recorder, and gets NULL if it comes
 * from within that start. */
const void *ht_real_malloc(void);
