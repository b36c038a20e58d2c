#pragma once

#include_next <sys/stat.h>

#define ACCESSPERMS 0777
#define ALLPERMS 07777
