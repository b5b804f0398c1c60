// Whole files in the user's cache folder.
#ifndef VXK_BASE_FILE_H
#define VXK_BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <voxkern/status.h>

// `contents` has a NUL after its `size` bytes. The caller frees it. Refuses a link, and a file that another
// user than root owns or can write.
vxk_status vxk_file_load(const char *folder, const char *name, char **contents, size_t *size);

// Creates the folder if need be. The file is private to the user, and appears whole or not at all.
vxk_status vxk_file_store(const char *folder, const char *name, const void *contents, size_t size);

bool vxk_file_exists(const char *folder, const char *name);

// Waits until no other thread or process holds the lock of this name. Creates the folder if need be.
vxk_status vxk_file_lock(const char *folder, const char *name, int *lock);
void vxk_file_unlock(int lock);

#endif
