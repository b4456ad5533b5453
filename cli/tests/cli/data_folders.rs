//! A data folder holds each good game once.
